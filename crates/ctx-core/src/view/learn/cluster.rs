//! Groups lessons that say the same, in about linear time.
//!
//! Each lesson is compared only with a bounded number of candidates: those that share its rarest words, and those
//! near it when the signs of their meanings are sorted. The closest pairs then merge by average linkage.

use std::hash::{Hash, Hasher};

use ctx_embed::{DIMENSIONS, Signs, Vector, sign_distances, signs};
use ctx_text::terms::{Term, Terms};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use super::lesson::{Lesson, LessonKind};
use super::position::{self, Position, Rarity};
use crate::index::closeness;

/// The mean closeness at which accounts of setbacks say the same. They vary more in wording than other lessons do.
const SETBACKS_ALIKE: f32 = closeness::SAME_MATTER;
const ALIKE: f32 = closeness::SURE;
/// The same two without the model: words alone never make two short texts sure, and a group is only shown to the user.
const SETBACKS_ALIKE_BY_WORDS: f32 = closeness::RELATED / 2.0;
const ALIKE_BY_WORDS: f32 = closeness::RELATED;
/// How many lessons that share a word, and how many on each side in each order of signs, are looked at.
const BY_WORDS: usize = 96;
const BY_SIGNS: usize = 128;
/// Signs that differ more than this, of 384, mean a cosine well under any that counts.
const FAR: u32 = 145;
/// How many of the nearest by signs are compared exactly. One lesson can be among them once for each order.
const NEAREST: usize = 72;
const PAIRS_KEPT: usize = 10;

/// Lessons with what is needed to compare them.
pub struct Field {
    pub lessons: Vec<Lesson>,
    pub terms: Vec<Terms>,
    pub points: Vec<Position>,
    pub rarity: Rarity,
}

struct Group {
    members: Vec<usize>,
    sum: Position,
    /// The first lesson with its members' key. Such groups merge only if the same thing was seen to happen.
    key: Option<usize>,
    setbacks: usize,
}

impl Field {
    pub fn new(lessons: Vec<Lesson>, meanings: Vec<Option<Vector>>) -> Self {
        let terms: Vec<_> = lessons.par_iter().map(|lesson| position::terms(&lesson.text)).collect();
        let rarity = Rarity::of(&terms);
        let points = terms
            .par_iter()
            .zip(meanings)
            .map(|(terms, meaning)| Position::new(terms, meaning, &rarity))
            .collect();
        Self { lessons, terms, points, rarity }
    }

    pub fn sum(&self, members: &[usize]) -> Position {
        let mut sum = self.points[members[0]].clone();
        members[1..].iter().for_each(|member| sum.absorb(&self.points[*member]));
        sum
    }

    /// A hash of all that [`Field::clusters`] goes by.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for (lesson, point) in self.lessons.iter().zip(&self.points) {
            let meaning = point.meaning.as_ref().map(|meaning| bytemuck::cast_slice::<_, u8>(meaning));
            (&lesson.text, &lesson.key, lesson.is_setback(), meaning).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The groups of two or more, each in the lessons' order.
    pub fn clusters(&self) -> Vec<Vec<usize>> {
        let count = self.lessons.len();
        let mut first_with = FxHashMap::default();
        let keys: Vec<_> = (self.lessons.iter().enumerate())
            .map(|(at, lesson)| lesson.key.as_ref().map(|key| *first_with.entry(key).or_insert(at)))
            .collect();
        let mut pairs = self.close_pairs();
        pairs.extend(keys.iter().enumerate().filter_map(|(at, first)| Some((f32::MAX, (*first)?, at))));
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));

        let mut home: Vec<_> = (0..count).collect();
        let mut groups: FxHashMap<usize, Box<Group>> = FxHashMap::default();
        let alone = |at: usize| {
            let setbacks = usize::from(self.lessons[at].is_setback());
            Box::new(Group { members: vec![at], sum: self.points[at].clone(), key: keys[at], setbacks })
        };
        for (_, first, second) in pairs {
            let (mut kept, mut gone) = (home[first], home[second]);
            if kept == gone {
                continue;
            }
            let mut large = groups.remove(&kept).unwrap_or_else(|| alone(kept));
            let mut small = groups.remove(&gone).unwrap_or_else(|| alone(gone));
            if large.members.len() < small.members.len() {
                (large, small, kept, gone) = (small, large, gone, kept);
            }
            if large.agrees_with(&small) {
                small.members.iter().for_each(|member| home[*member] = kept);
                large.members.append(&mut small.members);
                large.sum.absorb(&small.sum);
                (large.key, large.setbacks) = (large.key.or(small.key), large.setbacks + small.setbacks);
            } else {
                groups.insert(gone, small);
            }
            groups.insert(kept, large);
        }
        let mut clusters: Vec<_> =
            groups.into_values().map(|group| group.members).filter(|members| members.len() > 1).collect();
        clusters.iter_mut().for_each(|members| members.sort_unstable());
        clusters.sort_unstable();
        clusters
    }

    fn close_pairs(&self) -> Vec<(f32, usize, usize)> {
        let count = self.lessons.len();
        let mut postings: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
        for (at, terms) in self.terms.iter().enumerate() {
            terms.iter().for_each(|term| postings.entry(term).or_default().push(at));
        }
        let signs: Vec<_> = self.points.iter().map(|point| point.meaning.as_ref().map(signs)).collect();
        let orders: Vec<_> = (0..DIMENSIONS / 64).map(|word| SignOrder::by(word, &signs)).collect();
        let neighbours = |at: usize| {
            let mut rarest: Vec<_> = self.terms[at].iter().map(|term| &postings[&term]).collect();
            rarest.sort_by_key(|list| list.len());
            let by_words = rarest
                .iter()
                .flat_map(|list| around(list, list.partition_point(|other| *other < at), BY_WORDS / 4));
            let mut candidates: Vec<_> = by_words.take(BY_WORDS).copied().collect();
            let mut near = Vec::new();
            // A lesson without a vector is near to all.
            if let Some(own) = &signs[at] {
                let theirs = candidates.iter().map(|other| signs[*other].unwrap_or(*own));
                let mut distances = sign_distances(own, &Vec::from_iter(theirs)).into_iter();
                candidates.retain(|_| distances.next() <= Some(FAR));
                orders.iter().for_each(|order| near.extend(order.near(at, own)));
            }
            if near.len() > NEAREST {
                near.select_nth_unstable(NEAREST);
            }
            candidates.extend(near.iter().take(NEAREST).map(|near| near.1));
            candidates.sort_unstable();
            candidates.dedup();
            let others = candidates.into_iter().filter(|other| *other != at);
            let scored = others
                .map(|other| (self.points[at].closeness(&self.points[other]), at.min(other), at.max(other)));
            let mut close: Vec<_> = scored.filter(|pair| pair.0 >= bar(&self.points[at], true)).collect();
            close.sort_by(|a, b| b.0.total_cmp(&a.0));
            close.truncate(PAIRS_KEPT);
            close
        };
        (0..count).into_par_iter().flat_map_iter(neighbours).collect()
    }

    /// How many separate threads the members come from, not counting copies.
    pub fn threads(&self, members: &[usize]) -> usize {
        let mut threads: Vec<_> =
            self.originals(members).into_iter().map(|at| &self.lessons[at].thread).collect();
        threads.sort_unstable();
        threads.dedup();
        threads.len()
    }

    /// The members that do not repeat an earlier one nearly word for word.
    pub fn originals(&self, members: &[usize]) -> Vec<usize> {
        const COMPARED: usize = 64;
        let mut originals: Vec<usize> = Vec::new();
        for member in members {
            if !originals.iter().rev().take(COMPARED).any(|earlier| self.is_copy(*member, *earlier)) {
                originals.push(*member);
            }
        }
        originals
    }

    fn is_copy(&self, later: usize, earlier: usize) -> bool {
        let (lesson, own, other) = (&self.lessons[later], &self.terms[later], &self.terms[earlier]);
        // People do say a short thing again in the same words, and the same command does fail again.
        let shortest = match lesson.kind {
            LessonKind::Fix | LessonKind::Revert => return false,
            LessonKind::Constraint | LessonKind::Redone | LessonKind::Reply => 12,
            _ => 0,
        };
        let shared = own.shared(other);
        shared >= shortest && shared * 100 >= own.len().max(other.len()) * 85
    }
}

/// The lessons that have vectors, sorted by 64 of their signs.
struct SignOrder {
    lessons: Vec<usize>,
    signs: Vec<Signs>,
    /// Of each lesson.
    places: Vec<usize>,
}

impl SignOrder {
    fn by(word: usize, all: &[Option<Signs>]) -> Self {
        let mut sorted: Vec<_> =
            all.iter().enumerate().filter_map(|(at, signs)| Some((at, (*signs)?))).collect();
        sorted.sort_by_cached_key(|(_, signs)| u64::from_le_bytes(signs.as_chunks().0[word]));
        let mut places = vec![0; all.len()];
        sorted.iter().enumerate().for_each(|(place, (at, _))| places[*at] = place);
        let (lessons, signs) = sorted.into_iter().unzip();
        Self { lessons, signs, places }
    }

    /// The lessons around this one that are within reach, each after its distance.
    fn near(&self, at: usize, own: &Signs) -> impl Iterator<Item = (u32, usize)> {
        let place = self.places[at];
        let distances = sign_distances(own, around(&self.signs, place, BY_SIGNS));
        let others = around(&self.lessons, place, BY_SIGNS).iter().copied();
        distances.into_iter().zip(others).filter(|near| near.0 <= FAR)
    }
}

impl Group {
    fn agrees_with(&self, other: &Self) -> bool {
        let are_setbacks = [self, other].iter().all(|group| 2 * group.setbacks > group.members.len());
        match (self.key, other.key) {
            (Some(own), Some(other)) => own == other,
            _ => self.sum.closeness(&other.sum) >= bar(&self.sum, are_setbacks),
        }
    }
}

fn bar(point: &Position, are_setbacks: bool) -> f32 {
    match (point.meaning.is_some(), are_setbacks) {
        (true, true) => SETBACKS_ALIKE,
        (true, false) => ALIKE,
        (false, true) => SETBACKS_ALIKE_BY_WORDS,
        (false, false) => ALIKE_BY_WORDS,
    }
}

fn around<T>(list: &[T], place: usize, reach: usize) -> &[T] {
    &list[place.saturating_sub(reach)..list.len().min(place + reach + 1)]
}
