//! Arithmetic on the activations of single tokens, in portable SIMD.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp};
use rten_vecmath::{MinMax, Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::{DIMENSIONS, Vector};

const NORM_EPSILON: f32 = 1e-12;

/// A scale, then a bias, for each column.
pub type Affine = [Vector; 2];

/// A quantised value stands for `(level - zero_point) * scale`.
pub struct Range {
    pub scale: f32,
    pub zero_point: u8,
}

/// Runs `$body` compiled for the widest vector instructions that this CPU has.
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

pub fn dot(a: &Vector, b: &Vector) -> f32 {
    with_simd!(|isa, a: &'a Vector, b: &'a Vector| -> f32 {
        let ops = isa.f32();
        let mut sum = ops.zero();
        for (a, b) in a.chunks_exact(ops.len()).zip(b.chunks_exact(ops.len())) {
            sum = ops.mul_add(ops.load(a), ops.load(b), sum);
        }
        ops.sum(sum)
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
pub fn add_dequantized(
    sums: &[[i32; DIMENSIONS]],
    row_scales: &[f32],
    affine: &Affine,
    output: &mut [Vector],
) {
    with_simd!(|isa,
                sums: &'a [[i32; DIMENSIONS]],
                row_scales: &'a [f32],
                affine: &'a Affine,
                output: &'a mut [Vector]|
     -> () {
        let (floats, ints) = (isa.f32(), isa.i32());
        let [scales, biases] = affine;
        for ((sums, &row_scale), output) in sums.iter().zip(row_scales).zip(output) {
            let row_scale = floats.splat(row_scale);
            for at in (0..DIMENSIONS / floats.len()).map(|step| step * floats.len()) {
                let sum = floats.mul(ints.to_float(ints.load(&sums[at..])), row_scale);
                let value = floats.mul_add(sum, floats.load(&scales[at..]), floats.load(&biases[at..]));
                floats.store(floats.add(value, floats.load(&output[at..])), &mut output[at..]);
            }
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
