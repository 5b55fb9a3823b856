//! A note bears on a prompt in two ways: it is about the same matter, or it changed a file in which the work lies.

use serde::Serialize;

use super::code::Checkout;
use super::files::{self, Changed};
use super::of_any;
use super::signs::Signs;
use crate::Time;
use crate::index::search::Hit;

/// How much of a prompt is read for paths and identifiers.
const READ_BYTES: usize = 4_000;

/// A prompt, and what is known of where it was made.
#[derive(Default)]
pub struct Occasion<'a> {
    pub prompt: &'a str,
    /// The files that its conversation has edited.
    pub edited: Vec<String>,
    pub branch: Option<String>,
    pub now: Option<Time>,
    /// Where the files that the hits changed can be read.
    pub checkout: Option<Checkout<'a>>,
}

/// How one hit bears on a prompt.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Bearing {
    pub signs: Signs,
    /// The chance that it is about the same matter.
    pub matter: f32,
    /// The likeliest first.
    pub files: Vec<Changed>,
}

impl Occasion<'_> {
    /// The hits come in the order of the search.
    pub fn weigh(&self, hits: &[Hit]) -> Vec<Bearing> {
        let files = files::weigh(self, hits);
        let of = |(signs, hit): (Signs, &Hit)| Bearing {
            matter: signs.chance(hit),
            files: files.iter().filter(|file| file.is_by(hit)).cloned().collect(),
            signs,
        };
        Signs::of(self, hits).into_iter().zip(hits).map(of).collect()
    }

    pub(super) fn read(&self) -> &str {
        &self.prompt[..self.prompt.floor_char_boundary(READ_BYTES)]
    }

    /// 1 if one of these is being edited now, and -1 if only others are.
    pub(super) fn in_hand(&self, paths: &[String]) -> f32 {
        if paths.iter().any(|path| self.edited.contains(path)) {
            1.0
        } else {
            -f32::from(!self.edited.is_empty())
        }
    }
}

impl Bearing {
    pub fn closeness(&self) -> f32 {
        self.beside(&[])
    }

    /// What it adds to others that are named already. Three conversations in one file are one guess, not three.
    pub fn beside(&self, named: &[&Self]) -> f32 {
        let is_new = |file: &&Changed| {
            let mut known = named.iter().flat_map(|other| &other.files);
            known.all(|known| (&known.origin, &known.path) != (&file.origin, &file.path))
        };
        of_any([self.matter, self.files.iter().find(is_new).map_or(0.0, |file| file.chance)])
    }

    /// The chance that at least one of them bears on the prompt.
    pub fn of_any(all: &[&Self]) -> f32 {
        of_any(all.iter().enumerate().map(|(place, one)| one.beside(&all[..place])))
    }
}
