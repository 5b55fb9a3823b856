//! A vector as one bit for each dimension. The more bits two have in common, the closer they are.

use rten_simd::{Isa, SimdOp};

use crate::rows::with_simd;
use crate::{DIMENSIONS, Vector};

pub type Signs = [u8; DIMENSIONS / 8];

pub fn signs(vector: &Vector) -> Signs {
    std::array::from_fn(|byte| (0..8).map(|bit| u8::from(vector[byte * 8 + bit] > 0.0) << bit).sum())
}

/// In how many bits each of the others differs.
pub fn sign_distances(own: &Signs, others: &[Signs]) -> Vec<u32> {
    // Only then are bits counted in one instruction.
    with_simd!(|_isa, own: &'a Signs, others: &'a [Signs]| -> Vec<u32> {
        let words = |signs: &Signs| -> [u64; DIMENSIONS / 64] { bytemuck::cast(*signs) };
        let (own, mut distances) = (words(own), vec![0; others.len()]);
        for (distance, other) in distances.iter_mut().zip(others) {
            for (own, other) in own.iter().zip(words(other)) {
                *distance += (own ^ other).count_ones();
            }
        }
        distances
    })
}
