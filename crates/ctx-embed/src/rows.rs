//! Arithmetic on the activations of single tokens, in portable SIMD.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps};
use rten_simd::{Isa, SimdOp};
use rten_vecmath::{MinMax, Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::{DIMENSIONS, Vector};

const NORM_EPSILON: f32 = 1e-12;

/// A scale, then a bias, for each column.
pub type Affine = [Vector; 2];

type Sums = [i32; DIMENSIONS];

/// A quantised value stands for `(level - zero_point) * scale`.
pub struct Range {
    pub scale: f32,
    pub zero_point: u8,
}

/// Runs `$body` compiled for the widest vector instructions that this CPU has. It is written like a
/// closure, but the parameters after `$isa` are captured from variables of the same names.
macro_rules! with_simd {
    (|$isa:ident, $($name:ident: $type:ty),*| -> $output:ty $body:block) => {{
        struct Op<'a> { $($name: $type),* }
        impl<'a> SimdOp for Op<'a> {
            type Output = $output;
            #[inline(always)]
            fn eval<I: Isa>(self, $isa: I) -> $output {
                let Self { $($name),* } = self;
                $body
            }
        }
        Op { $($name),* }.dispatch()
    }};
}

pub(crate) use with_simd;

pub fn dot(a: &Vector, b: &Vector) -> f32 {
    with_simd!(|isa, a: &'a Vector, b: &'a Vector| -> f32 {
        let ops = isa.f32();
        // With one sum, each step would wait for the last.
        let mut sums = [ops.zero(); 4];
        let step = sums.len() * ops.len();
        for (a, b) in a.chunks_exact(step).zip(b.chunks_exact(step)) {
            for (sum, (a, b)) in sums.iter_mut().zip(a.chunks_exact(ops.len()).zip(b.chunks_exact(ops.len())))
            {
                *sum = ops.mul_add(ops.load(a), ops.load(b), *sum);
            }
        }
        ops.sum(ops.add(ops.add(sums[0], sums[1]), ops.add(sums[2], sums[3])))
    })
}

/// Spreads the row's own range over 256 levels.
pub fn quantize(row: &Vector, levels: &mut [u8; DIMENSIONS]) -> Range {
    with_simd!(|isa, row: &'a Vector, levels: &'a mut [u8; DIMENSIONS]| -> Range {
        let (floats, ints, bytes) = (isa.f32(), isa.i32(), isa.u8());
        let (min, max) = MinMax::new(row).eval(isa);
        let scale = ((max.max(0.0) - min.min(0.0)) / 255.0).max(f32::MIN_POSITIVE);
        let zero_point = (-min / scale + 0.5) as u8;
        let (factor, offset) = (floats.splat(scale.recip()), floats.splat(zero_point.into()));
        for (values, levels) in row.chunks_exact(bytes.len()).zip(levels.chunks_exact_mut(bytes.len())) {
            let mut rounded = [ints.zero(); 4];
            for (rounded, values) in rounded.iter_mut().zip(values.chunks_exact(floats.len())) {
                *rounded = floats.to_int_round(floats.mul_add(floats.load(values), factor, offset));
            }
            let low = ints.narrow_saturate(rounded[0], rounded[1]);
            let high = ints.narrow_saturate(rounded[2], rounded[3]);
            bytes.store(isa.i16().narrow_saturate(low, high), levels);
        }
        Range { scale, zero_point }
    })
}

/// Turns the integer sums of a product back into values, and adds them to `output`.
pub fn add_dequantized(sums: &[Sums], row_scales: &[f32], affine: &Affine, output: &mut [Vector]) {
    // The compiler vectorises this plain loop, and with no bounds checks.
    with_simd!(|_isa,
                sums: &'a [Sums],
                row_scales: &'a [f32],
                affine: &'a Affine,
                output: &'a mut [Vector]|
     -> () {
        let [scales, biases] = affine;
        for ((sums, row_scale), output) in sums.iter().zip(row_scales).zip(output) {
            for at in 0..DIMENSIONS {
                output[at] += sums[at] as f32 * row_scale * scales[at] + biases[at];
            }
        }
    })
}

/// GELU to within 0.001, far below what quantising the result loses, without the exact one's `exp`.
pub fn gelu(rows: &mut [Vector]) {
    /// Beyond this, the normal distribution's integral is taken to be 0 or 1.
    const EDGE: f32 = 4.0;
    /// A minimax fit of `erf(x / sqrt(2)) / 2x` in powers of `x * x`, highest first, and exact at the edge.
    const FIT: [f32; 7] =
        [2.2588255e-8, -1.5888295e-6, 4.7763933e-5, -8.121879e-4, 8.763693e-3, -6.4554416e-2, 0.39787027];
    with_simd!(|isa, rows: &'a mut [Vector]| -> () {
        let ops = isa.f32();
        for values in rows.as_flattened_mut().chunks_exact_mut(ops.len()) {
            let value = ops.load(values);
            let near = ops.clamp(value, ops.splat(-EDGE), ops.splat(EDGE));
            let square = ops.mul(near, near);
            let mut fit = ops.splat(FIT[0]);
            for &coefficient in &FIT[1..] {
                fit = ops.mul_add(fit, square, ops.splat(coefficient));
            }
            ops.store(ops.mul(value, ops.mul_add(fit, near, ops.splat(0.5))), values);
        }
    })
}

pub fn layer_norm(rows: &mut [Vector], affine: &Affine) {
    with_simd!(|isa, rows: &'a mut [Vector], affine: &'a Affine| -> () {
        for row in rows {
            let mean = Sum::new(row).eval(isa) / DIMENSIONS as f32;
            let variance = SumSquareSub::new(row, mean).eval(isa) / DIMENSIONS as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + NORM_EPSILON).sqrt().recip(),
                element_scale: Some(&affine[0]),
                bias: 0.0,
                element_bias: Some(&affine[1]),
            };
            Normalize::new_mut(row, options).eval(isa);
        }
    })
}

/// The direction of the mean of `rows`, or zeros if it has none.
pub fn pool(rows: &[Vector]) -> Vector {
    let mut sum = [0.0; DIMENSIONS];
    for row in rows {
        sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    let length = dot(&sum, &sum).sqrt();
    if length.is_normal() { sum.map(|value| value / length) } else { [0.0; DIMENSIONS] }
}

#[cfg(test)]
mod tests {
    use rten_simd::SimdUnaryOp;

    use super::*;

    #[test]
    fn gelu_is_close_to_the_exact_one_near_zero_and_far_from_it() {
        for reach in [1.0, 6.0, 200.0] {
            let mut exact: Vector = std::array::from_fn(|at| (at as f32 / 192.0 - 1.0) * reach);
            let mut fitted = [exact];
            gelu(&mut fitted);
            rten_vecmath::Gelu {}.map_mut(&mut exact);
            for (fitted, exact) in fitted[0].iter().zip(exact) {
                assert!((fitted - exact).abs() < 0.001, "{fitted} is not {exact}");
            }
        }
    }

    #[test]
    fn quantising_loses_at_most_half_a_level() {
        let mut random = fastrand::Rng::with_seed(1);
        for (low, high) in [(-1.0, 1.0), (3.0, 4.0), (-9.0, -8.0), (-0.17, 60.0), (0.0, 0.0)] {
            let row: Vector = std::array::from_fn(|_| low + random.f32() * (high - low));
            let mut levels = [0; DIMENSIONS];
            let Range { scale, zero_point } = quantize(&row, &mut levels);
            for (value, level) in row.iter().zip(levels) {
                let restored = (f32::from(level) - f32::from(zero_point)) * scale;
                assert!((restored - value).abs() <= scale * 0.501, "{restored} is not {value}");
            }
        }
    }
}
