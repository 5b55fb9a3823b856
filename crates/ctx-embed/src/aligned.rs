//! Row buffers that start on a cache line. In a plain `Vec`, wide loads and stores straddle two.

use std::ops::{Deref, DerefMut};

use crate::DIMENSIONS;

const CACHE_LINE: usize = 64;

#[derive(Default)]
pub struct AlignedRows<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> AlignedRows<T> {
    /// The rows' content is unspecified afterwards.
    pub fn set_len(&mut self, len: usize) {
        let needed = len * DIMENSIONS + CACHE_LINE;
        if self.storage.len() < needed {
            self.storage = vec![T::default(); needed];
            self.start = self.storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        }
        self.len = len;
    }
}

impl<T> Deref for AlignedRows<T> {
    type Target = [[T; DIMENSIONS]];

    fn deref(&self) -> &Self::Target {
        &self.storage[self.start..].as_chunks().0[..self.len]
    }
}

impl<T> DerefMut for AlignedRows<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.storage[self.start..].as_chunks_mut().0[..self.len]
    }
}
