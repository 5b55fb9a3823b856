//! Square blocks of int8 weights, in the layout of this CPU's matrix kernel.

use std::cell::Cell;
use std::ptr;

use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedAMatrix, PackedBMatrix, QuantParams,
};
use rten_tensor::Matrix;
use rten_tensor::storage::Alloc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::aligned::AlignedRows;
use crate::rows::{self, Affine, Range};
use crate::{DIMENSIONS, Vector};

/// Tokens multiplied at a time: few enough for their sums to stay in cache, and a multiple of the height
/// of every kernel.
pub const BLOCK_ROWS: usize = 48;

type Kernel = GemmExecutor<u8, i8, i32>;

/// A packed `DIMENSIONS` by `DIMENSIONS` matrix whose bytes can be saved and put back.
///
/// Packing takes longer than multiplying a prompt does, and `rten-gemm` cannot adopt bytes that were packed
/// earlier. It does let us supply the buffer, so we keep its address and refill it.
pub struct Tile {
    kernel: Kernel,
    packed: PackedBMatrix<i8>,
    buffer: *mut [u8],
}

impl Tile {
    /// Packs a matrix that has a row for each input and a column for each output.
    pub fn pack(weights: Matrix<i8>) -> Self {
        let kernel = Kernel::new();
        let buffer = Cell::new(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0));
        let packed = kernel.prepack_b_in(NoteAddress(&buffer), weights);
        assert!(!buffer.get().is_null(), "rten-gemm packs into the buffer that it is given");
        Self { kernel, packed, buffer: buffer.get() }
    }

    /// A tile to be filled through [`Tile::bytes`].
    pub fn blank() -> Self {
        let zeros = [0; DIMENSIONS];
        let weights = Matrix::from_slice_with_strides([DIMENSIONS; 2], &zeros[..], [0, 1]);
        Self::pack(weights.expect("one row repeats"))
    }

    /// The packed form. It holds only weights and their sums, so no content is unsafe to multiply by.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `packed` owns this allocation, initialised all of it, and neither moves nor frees it
        // while it lives. `&mut self` rules out any other reference to it.
        unsafe { &mut *self.buffer }
    }

    /// Quantises up to [`BLOCK_ROWS`] rows, for any number of products.
    pub fn quantize(&self, rows: &[Vector], scratch: &mut Scratch) -> Block {
        let (mut scales, mut zero_points) = ([0.0; BLOCK_ROWS], [0; BLOCK_ROWS]);
        scratch.levels.set_len(rows.len());
        for (index, (row, levels)) in rows.iter().zip(scratch.levels.iter_mut()).enumerate() {
            Range { scale: scales[index], zero_point: zero_points[index] } = rows::quantize(row, levels);
        }
        let levels = Matrix::from_data([rows.len(), DIMENSIONS], scratch.levels.as_flattened());
        let packed =
            self.kernel.prepack_a_quantized(levels, QuantParams { zero_point: &zero_points[..rows.len()] });
        Block { packed: packed.expect("each row has a zero point"), scales }
    }

    /// Adds `input` times this tile, through `affine`, to `output`.
    pub fn add_product(&self, input: &Block, affine: &Affine, output: &mut [Vector], scratch: &mut Scratch) {
        let sums = &mut scratch.sums;
        sums.set_len(output.len());
        let (left, right) = (GemmInputA::Packed(&input.packed), GemmInputB::Packed(&self.packed));
        self.kernel
            .gemm(sums.as_flattened_mut(), left, right, GemmOptions::default())
            .expect("the shapes agree");
        rows::add_dequantized(sums, &input.scales, affine, output);
    }
}

/// The quantised inputs of up to [`BLOCK_ROWS`] tokens.
pub struct Block {
    packed: PackedAMatrix<u8>,
    scales: [f32; BLOCK_ROWS],
}

#[derive(Default)]
pub struct Scratch {
    levels: AlignedRows<u8>,
    sums: AlignedRows<i32>,
}

/// Differs between any two CPUs, or versions of `rten-gemm`, that cannot share packed bytes.
pub fn layout_fingerprint() -> u64 {
    let pattern: Vec<i8> = (0..2 * DIMENSIONS + 64).map(|index| (index * 37 % 127) as i8 - 63).collect();
    let sample = Matrix::from_slice_with_strides([DIMENSIONS, 64], &pattern[..], [2, 1]);
    let mut tile = Tile::pack(sample.expect("the pattern is long enough"));
    let name = xxh3_64(tile.kernel.kernel_name().as_bytes());
    xxh3_64_with_seed(tile.bytes(), name)
}

struct NoteAddress<'a>(&'a Cell<*mut [u8]>);

impl Alloc for NoteAddress<'_> {
    fn alloc<T>(&self, capacity: usize) -> Vec<T> {
        let mut buffer = Vec::<T>::with_capacity(capacity);
        self.0.set(ptr::slice_from_raw_parts_mut(buffer.as_mut_ptr().cast(), capacity * size_of::<T>()));
        buffer
    }

    fn dealloc<T>(&self, _buffer: Vec<T>) {
        self.0.set(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the `unsafe` block rests on.
    #[test]
    fn the_packed_matrix_owns_exactly_the_noted_buffer() {
        let Tile { packed, buffer, .. } = Tile::blank();
        let owned = packed.into_vec();
        assert_eq!((owned.as_ptr().addr(), size_of_val(&owned[..])), (buffer.addr(), buffer.len()));
    }
}
