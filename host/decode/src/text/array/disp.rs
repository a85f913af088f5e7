//! MATLAB's `disp`: pages, blocks of columns, and the corners of an array too large to show.

use std::cell::Cell;
use std::fmt::{self, Write};
use std::time::{Duration, Instant};

use super::DispFormat;
use super::cells::{Cells, Value};
use super::summary::Summary;
use crate::value::{Array, ArrayRef, OutOfBounds};

/// The most elements that are shown in full.
const MAX_SHOWN: usize = 10_000;
/// The most rows and columns of each corner.
const CORNER: usize = 4;

/// An array as `gdisp!` shows it, made by [`Array::disp`]. Its text ends with a newline, unless the
/// array is empty.
#[derive(Clone, Debug)]
#[must_use = "this prints nothing until it is formatted, as by `print!`"]
pub struct Disp<'a> {
    array: ArrayRef<'a>,
    format: DispFormat,
    width: Option<usize>,
    limit: usize,
}

impl Array {
    /// Shows the array in MATLAB's layout.
    ///
    /// ```
    /// let a = gprint::Array::from_slice(&[0.5, 0.0, 1500.0]);
    /// assert_eq!(a.disp().width(80).to_string(), "   1.0e+03 *\n\n    0.0005         0    1.5000\n");
    /// ```
    pub fn disp(&self) -> Disp<'_> {
        Disp::new(self.borrowed())
    }
}

/// The same as [`Array::disp`].
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.disp().fmt(f)
    }
}

impl<'a> Disp<'a> {
    pub(super) fn new(array: ArrayRef<'a>) -> Self {
        Self {
            array,
            format: DispFormat::Short,
            width: None,
            limit: MAX_SHOWN,
        }
    }

    /// MATLAB's `format long`: 15 decimals for `f64`, and 7 for the other floats.
    pub fn long(self) -> Self {
        self.format(DispFormat::Long)
    }

    /// Any of MATLAB's formats. The default is `short`.
    ///
    /// ```
    /// let mask = gprint::Array::from_slice(&[0.25, -1e30]);
    /// let text = mask.disp().format(gprint::DispFormat::ShortG).width(80).to_string();
    /// assert_eq!(text, "         0.25       -1e+30\n");
    /// ```
    pub fn format(self, format: DispFormat) -> Self {
        Self { format, ..self }
    }

    /// Fits the text to this many columns. The default is `COLUMNS`, else the width of the terminal
    /// that stdout goes to. With neither, rows are never split.
    pub fn width(self, columns: usize) -> Self {
        Self {
            width: Some(columns),
            ..self
        }
    }

    /// Shows an array of more elements than this as its corners and its [`Summary`]. The default is
    /// 10,000.
    pub fn limit(self, elements: usize) -> Self {
        Self {
            limit: elements,
            ..self
        }
    }
}

impl fmt::Display for Disp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outline = &self.array.outline;
        if outline.out_of_bounds {
            return writeln!(f, "{}", OutOfBounds(outline));
        }
        if self.array.len() == 0 {
            return Ok(());
        }
        let mut dimensions: Vec<_> = outline
            .shape
            .iter()
            .copied()
            .zip(outline.strides())
            .collect();
        // As in MATLAB, a vector is a row, and trailing dimensions of 1 don't count.
        while dimensions.len() < 2 {
            dimensions.insert(0, (1, 0));
        }
        while let [_, _, .., (1, _)] = dimensions[..] {
            dimensions.pop();
        }
        let mut page = Page {
            disp: self,
            width: self.width.unwrap_or_else(terminal_width),
            rows: dimensions[0],
            columns: dimensions[1],
            first: 0,
        };
        let outer = &dimensions[2..];
        let pages: usize = outer.iter().map(|dimension| dimension.0).product();
        if self.array.len() <= self.limit {
            for number in 0..pages {
                f.write_str(if number > 0 { "\n\n" } else { "" })?;
                page.turn_to(number, outer, f)?;
                page.write_whole(f)?;
            }
            return Ok(());
        }
        for number in ends(pages, 1) {
            match number {
                Some(number) => {
                    page.turn_to(number, outer, f)?;
                    page.write_corners(f)?;
                }
                None => f.write_str("  ...\n")?,
            }
            f.write_char('\n')?;
        }
        writeln!(f, "  {}", Summary::of(&self.array))
    }
}

/// The first and last `keep` indices below `len`, with `None` for those between.
fn ends(len: usize, keep: usize) -> Vec<Option<usize>> {
    if len <= 2 * keep {
        return (0..len).map(Some).collect();
    }
    let (first, last) = ((0..keep).map(Some), (len - keep..len).map(Some));
    first.chain([None]).chain(last).collect()
}

/// An extent and a stride.
type Dimension = (usize, usize);

/// One matrix of the array.
struct Page<'a> {
    disp: &'a Disp<'a>,
    width: usize,
    rows: Dimension,
    columns: Dimension,
    first: usize,
}

impl Page<'_> {
    /// Moves to a page, and writes its heading if there are others.
    fn turn_to(
        &mut self,
        mut number: usize,
        outer: &[Dimension],
        f: &mut impl Write,
    ) -> fmt::Result {
        if outer.is_empty() {
            return Ok(());
        }
        self.first = 0;
        f.write_str("(:,:")?;
        for (extent, stride) in outer {
            write!(f, ",{}", number % extent + 1)?;
            self.first += number % extent * stride;
            number /= extent;
        }
        f.write_str(") =\n\n")
    }

    fn value(&self, row: usize, column: usize) -> Value {
        self.disp
            .array
            .value(self.first + row * self.rows.1 + column * self.columns.1)
    }

    /// Chooses the format that suits these rows and columns.
    fn cells(
        &self,
        rows: impl Iterator<Item = usize>,
        columns: impl Iterator<Item = usize> + Clone,
    ) -> Cells {
        let values =
            rows.flat_map(|row| columns.clone().map(move |column| self.value(row, column)));
        Cells::choose(values, self.disp.array.outline.class, self.disp.format)
    }

    /// Writes these rows and columns, with dots for each `None`.
    fn write_grid(
        &self,
        cells: &Cells,
        rows: impl Iterator<Item = Option<usize>>,
        columns: impl Iterator<Item = Option<usize>> + Clone,
        f: &mut impl Write,
    ) -> fmt::Result {
        let mut line = String::new();
        for row in rows {
            line.clear();
            for column in columns.clone() {
                match (row, column) {
                    (Some(row), Some(column)) => cells.write(self.value(row, column), &mut line),
                    (None, Some(_)) => write!(line, "{:>1$}", ":", cells.width())?,
                    (_, None) => line.push_str(GAP),
                }
            }
            writeln!(f, "{line}")?;
        }
        Ok(())
    }

    fn write_whole(&self, f: &mut impl Write) -> fmt::Result {
        let (rows, columns) = (self.rows.0, self.columns.0);
        let cells = self.cells(0..rows, 0..columns);
        write_factor(&cells, f)?;
        let per_block = (self.width / cells.width()).clamp(1, columns);
        for start in (0..columns).step_by(per_block) {
            let end = columns.min(start + per_block);
            f.write_str(if start > 0 { "\n" } else { "" })?;
            match end - start {
                all if all == columns => {}
                1 => write!(f, "  Column {end}\n\n")?,
                _ => write!(f, "  Columns {} through {end}\n\n", start + 1)?,
            }
            self.write_grid(&cells, (0..rows).map(Some), (start..end).map(Some), f)?;
        }
        Ok(())
    }

    fn write_corners(&self, f: &mut impl Write) -> fmt::Result {
        let rows = ends(self.rows.0, CORNER);
        let mut keep = CORNER;
        loop {
            let columns = ends(self.columns.0, keep);
            let shown = columns.iter().flatten().copied();
            let cells = self.cells(rows.iter().flatten().copied(), shown);
            let widths = columns
                .iter()
                .map(|column| column.map_or(GAP.len(), |_| cells.width()));
            if keep == 1 || widths.sum::<usize>() <= self.width {
                write_factor(&cells, f)?;
                return self.write_grid(&cells, rows.into_iter(), columns.into_iter(), f);
            }
            keep -= 1;
        }
    }
}

/// Stands for the columns that are left out.
const GAP: &str = "   ...";

fn write_factor(cells: &Cells, f: &mut impl Write) -> fmt::Result {
    cells.factor.map_or(Ok(()), |exponent| {
        write!(f, "{:>10} *\n\n", format!("1.0e{exponent:+03}"))
    })
}

fn terminal_width() -> usize {
    thread_local! {
        static MEASURED: Cell<Option<(Instant, usize)>> = const { Cell::new(None) };
    }
    let columns = std::env::var("COLUMNS")
        .ok()
        .and_then(|text| text.trim().parse().ok());
    if let Some(columns @ 1..) = columns {
        return columns;
    }
    // The width is cached for a second: asking is a system call, and a window is seldom resized.
    match MEASURED.get() {
        Some((when, width)) if when.elapsed() < Duration::from_secs(1) => width,
        _ => {
            let size = terminal_size::terminal_size_of(std::io::stdout());
            let width = size.map_or(usize::MAX, |(width, _)| width.0.into());
            MEASURED.set(Some((Instant::now(), width)));
            width
        }
    }
}
