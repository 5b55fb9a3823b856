//! Self-attention among the tokens of one text.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::Softmax;

use crate::{DIMENSIONS, Vector};

pub const HEAD_SIZE: usize = 32;

/// Replaces each token's query with the mix of values that it attends to. Queries come already scaled.
pub fn attend(queries: &mut [Vector], keys: &[Vector], values: &[Vector]) {
    let tokens = queries.len();
    let kernel = GemmExecutor::<f32>::new();
    let multiply = |left: Matrix, right: Matrix, output: &mut [f32]| {
        let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
        kernel.gemm(output, left, right, GemmOptions::default()).expect("the shapes agree");
    };
    let (mut scores, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * HEAD_SIZE]);
    for start in (0..DIMENSIONS).step_by(HEAD_SIZE) {
        multiply(head(queries, start), head(keys, start).transposed(), &mut scores);
        for row in scores.chunks_exact_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        multiply(Matrix::from_data([tokens, tokens], &scores[..]), head(values, start), &mut mixed);
        for (query, mixed) in queries.iter_mut().zip(mixed.chunks_exact(HEAD_SIZE)) {
            query[start..start + HEAD_SIZE].copy_from_slice(mixed);
        }
    }
}

fn head(rows: &[Vector], start: usize) -> Matrix<'_> {
    Matrix::from_slice_with_strides([rows.len(), HEAD_SIZE], &rows.as_flattened()[start..], [DIMENSIONS, 1])
        .expect("the head lies within the rows")
}
