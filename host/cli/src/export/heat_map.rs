//! Draws an array as a PNG picture. Every NaN and Inf stays visible when a large array is reduced.

use std::io::{self, BufWriter, Write};

use gprint_decode::{Array, Layout};

/// A small array is enlarged until its longer side has about this many pixels.
const LEAST_PIXELS: usize = 512;
/// A large array is reduced until no side has more pixels than this.
const MOST_PIXELS: usize = 2048;
/// A vector is drawn at least this thick.
const LEAST_THICKNESS: usize = 16;

/// The colours from the least finite value to the greatest. They grow lighter, and leave red for NaN.
const SCALE: [[f64; 3]; 4] = [
    [20.0, 24.0, 96.0],
    [24.0, 110.0, 160.0],
    [70.0, 185.0, 120.0],
    [245.0, 230.0, 60.0],
];
const NAN: [u8; 3] = [255, 0, 0];
const ABOVE: [u8; 3] = [255, 255, 255];
const BELOW: [u8; 3] = [0, 0, 0];

/// A picture of an array.
pub struct HeatMap {
    /// Rows and columns.
    size: [usize; 2],
    /// Row by row: each cell's greatest element, or what is not finite if it has any.
    cells: Vec<f64>,
    range: (f64, f64),
}

fn worst(a: f64, b: f64) -> f64 {
    match (a, b) {
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        (f64::NEG_INFINITY, _) | (_, f64::NEG_INFINITY) => f64::NEG_INFINITY,
        _ => a.max(b),
    }
}

impl HeatMap {
    /// An array of more than two dimensions is drawn as its matrices: below each other if it is
    /// row-major, and side by side if not.
    pub fn new(array: &Array) -> io::Result<Self> {
        let (shape, summary) = (array.shape(), array.summary());
        if array.is_out_of_bounds() || shape.contains(&0) {
            let message = format!("there is nothing to draw: {summary}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let len: usize = shape.iter().product();
        let by_rows = array.layout() == Layout::RowMajor;
        let fastest = *if by_rows { shape.last() } else { shape.first() }.unwrap_or(&1);
        let full = if by_rows {
            [len / fastest, fastest]
        } else {
            [fastest, len / fastest]
        };
        let step = full.map(|extent| extent.div_ceil(MOST_PIXELS));
        let size = [0, 1].map(|axis| full[axis].div_ceil(step[axis]));
        let mut cells = vec![f64::MIN; size[0] * size[1]];
        for (index, value) in array.iter_f64(array.layout()).enumerate() {
            let (slow, fast) = (index / fastest, index % fastest);
            let (row, column) = if by_rows { (slow, fast) } else { (fast, slow) };
            let cell = &mut cells[row / step[0] * size[1] + column / step[1]];
            *cell = worst(*cell, value);
        }
        Ok(Self {
            size,
            cells,
            range: summary.min().zip(summary.max()).unwrap_or_default(),
        })
    }

    fn color(&self, value: f64) -> [u8; 3] {
        let (min, max) = self.range;
        let fraction = match value {
            f64::INFINITY => return ABOVE,
            f64::NEG_INFINITY => return BELOW,
            _ if value.is_nan() => return NAN,
            _ if min == max => 0.5,
            // Halved, so that the widest range does not overflow.
            _ => (value / 2.0 - min / 2.0) / (max / 2.0 - min / 2.0),
        };
        let position = fraction * (SCALE.len() - 1) as f64;
        let stop = (position as usize).min(SCALE.len() - 2);
        let (from, to, part) = (SCALE[stop], SCALE[stop + 1], position - stop as f64);
        [0, 1, 2].map(|channel| (from[channel] + (to[channel] - from[channel]) * part) as u8)
    }

    /// Writes it as PNG.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let zoom = (LEAST_PIXELS / self.size[0].max(self.size[1])).max(1);
        let [tall, wide] = self
            .size
            .map(|cells| zoom.max(LEAST_THICKNESS.div_ceil(cells)));
        let mut pixels = Vec::new();
        for row in self.cells.chunks(self.size[1]) {
            let line = row
                .iter()
                .flat_map(|&cell| std::iter::repeat_n(self.color(cell), wide));
            pixels.extend(line.flatten().collect::<Vec<_>>().repeat(tall));
        }
        let (width, height) = (self.size[1] * wide, self.size[0] * tall);
        let mut out = BufWriter::new(out);
        let mut encoder = png::Encoder::new(&mut out, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_nan_survives_reduction_in_either_layout() {
        let mut elements = vec![1.0f32; 3 * 5000];
        elements[4999] = f32::NAN;
        for (layout, cell) in [(Layout::RowMajor, 1666), (Layout::ColumnMajor, 1667 + 555)] {
            let array = Array::from_slice(&elements)
                .reshape([3, 5000], layout)
                .unwrap();
            let map = HeatMap::new(&array).unwrap();
            let marked = (0..map.cells.len()).filter(|&cell| map.color(map.cells[cell]) == NAN);
            assert_eq!((map.size, marked.collect()), ([3, 1667], vec![cell]));
        }
    }
}
