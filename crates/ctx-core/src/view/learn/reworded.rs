//! Pairs the steps of a plan with the failures and bans that are nearest in meaning, whatever their words.

use std::time::Instant;

use anyhow::Result;
use ctx_embed::{Embedder, Vector, cosine};
use ctx_text::text;
use rayon::prelude::*;

use super::meanings::meanings;
use super::position::{self, Rarity};
use super::steps::Step;
use super::taboo::{Taboo, Taboos};
use crate::index::cache::Index;
use crate::index::closeness;

/// How many steps are read, and how much of each.
const STEPS: usize = 200;
const STEP_BYTES: usize = 240;
/// A step with fewer terms is a label, which says too little to be put in other words.
const LEAST_TERMS: usize = 3;
/// How many sources are weighed for one step.
const WEIGHED: usize = 3;
/// The steps of a plan of the length that closeness is calibrated on.
const USUAL_STEPS: f32 = 10.0;

pub struct Pair<'a> {
    pub step: &'a Step,
    pub taboo: &'a Taboo,
    pub closeness: f32,
    /// The same, allowing for the length of the plan.
    pub in_plan: f32,
}

/// The closest first. There are none without the model, and after the deadline nothing more is embedded.
pub fn pairs<'a>(
    index: &Index,
    model: Option<&Embedder>,
    steps: &'a [Step],
    taboos: &'a Taboos,
    deadline: Option<Instant>,
) -> Result<Vec<Pair<'a>>> {
    let (taboos, gists): (Vec<_>, Vec<_>) =
        taboos.all.iter().filter_map(|taboo| Some((taboo, taboo.gist.as_deref()?))).unzip();
    if gists.is_empty() || model.is_none() {
        return Ok(Vec::new());
    }
    let is_sentence = |step: &&Step| position::terms(&step.text).len() >= LEAST_TERMS;
    let steps: Vec<_> = steps.iter().filter(is_sentence).take(STEPS).collect();
    let texts: Vec<_> = steps.iter().map(|step| text::clip(&step.text, STEP_BYTES)).collect();
    let texts: Vec<_> = texts.iter().map(|text| &**text).collect();
    let known = meanings(index, model, &gists, "failure", deadline)?;
    let planned = meanings(index, model, &texts, "step", deadline)?;
    let terms: Vec<_> = gists.par_iter().map(|gist| position::terms(gist)).collect();
    let rarity = Rarity::of(&terms);

    let mut pairs = Vec::new();
    for (step, vector) in steps.iter().zip(planned).filter_map(|(step, vector)| Some((step, vector?))) {
        let (own, nearest) = (position::terms(&step.text), nearest_apart(&vector, &known));
        for (place, (at, cosine)) in nearest.iter().enumerate() {
            let rival = nearest.get(usize::from(place == 0)).map(|(_, cosine)| *cosine);
            let words = closeness::shared_words(&own, &terms[*at], |term| rarity.weight(term));
            let closeness = closeness::among_rivals(words, *cosine, rival);
            let in_plan = closeness::best_of(closeness, steps.len() as f32 / USUAL_STEPS);
            pairs.push(Pair { step, taboo: taboos[*at], closeness, in_plan });
        }
    }
    pairs.sort_by(|a, b| b.closeness.total_cmp(&a.closeness));
    Ok(pairs)
}

/// The places and cosines of the few nearest. Handoffs copy each other's failures, and a copy is no rival.
fn nearest_apart(wanted: &Vector, known: &[Option<Vector>]) -> Vec<(usize, f32)> {
    let with_cosine = |(at, own): (usize, &Option<Vector>)| Some((at, cosine(wanted, own.as_ref()?)));
    let mut all: Vec<_> = known.iter().enumerate().filter_map(with_cosine).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut nearest: Vec<(usize, f32)> = Vec::new();
    for (at, to_wanted) in all {
        let is_copy = |(other, _): &(usize, f32)| {
            let between = known[at].as_ref().zip(known[*other].as_ref()).map(|(a, b)| cosine(a, b));
            closeness::of_signs(0.0, between) >= closeness::SURE
        };
        if !nearest.iter().any(is_copy) {
            nearest.push((at, to_wanted));
        }
        if nearest.len() == WEIGHED {
            break;
        }
    }
    nearest
}
