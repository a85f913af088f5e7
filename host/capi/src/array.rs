//! `gprint_disp` and `gprint_save`: arrays in device or host memory, shown or saved by the host.

use std::ffi::{c_char, c_uint, c_void};

use gprint::{Array, Layout, Logger};
use gprint_device::Complex;
use half::{bf16, f16};

use crate::status::{Failure, Status, slice, text, with};

/// `gprint_element`. It is no enum here, since C can pass any number.
type Element = c_uint;

/// Where an array's elements are. Its caller has promised that they can be read.
struct View<'a> {
    data: *const u8,
    shape: &'a [usize],
    /// In elements.
    strides: &'a [isize],
}

impl View<'_> {
    /// The offsets of the lowest and the highest element, and how many elements there are. `None` if one
    /// of them overflows.
    fn extent(&self) -> Option<(isize, isize, usize)> {
        let mut dimensions = self.shape.iter().zip(self.strides);
        dimensions.try_fold(
            (0isize, 0isize, 1usize),
            |(low, high, count), (&length, &stride)| {
                let reach = isize::try_from(length - 1).ok()?.checked_mul(stride)?;
                let (low, high) = (
                    low.checked_add(reach.min(0))?,
                    high.checked_add(reach.max(0))?,
                );
                Some((low, high, count.checked_mul(length)?))
            },
        )
    }

    /// The order in which the elements lie.
    fn layout(&self) -> Layout {
        match self.strides {
            [first, .., last] if first.unsigned_abs() < last.unsigned_abs() => Layout::ColumnMajor,
            _ => Layout::RowMajor,
        }
    }

    /// The elements, in the order of [`Self::layout`]. One copy takes the memory from first to last.
    fn elements<T: bytemuck::Pod>(&self, logger: &Logger) -> Result<Vec<T>, Failure> {
        if self.shape.contains(&0) {
            return Ok(Vec::new());
        } else if self.data.is_null() {
            return Err(Failure::argument("the array's data is null"));
        }
        let too_large = || {
            Failure::argument(format_args!(
                "an array of shape {:?} with strides {:?} is too large to copy; check them, or take a tile",
                self.shape, self.strides
            ))
        };
        let (low, high, count) = self.extent().ok_or_else(too_large)?;
        let length = high.abs_diff(low).saturating_add(1);
        let (mut span, mut elements) = (Vec::new(), Vec::new());
        let reserved = span
            .try_reserve_exact(length)
            .and(elements.try_reserve_exact(count));
        reserved.map_err(|_| too_large())?;
        span.resize(length, T::zeroed());
        let from = self.data.wrapping_offset(low * size_of::<T>() as isize);
        // SAFETY: see the type.
        unsafe { logger.read(from, bytemuck::cast_slice_mut(&mut span)) }?;

        let mut fastest_first: Vec<_> = self.shape.iter().zip(self.strides).collect();
        if self.layout() == Layout::RowMajor {
            fastest_first.reverse();
        }
        elements.extend((0..count).map(|mut rest| {
            let mut offset = -low;
            for &(length, stride) in &fastest_first {
                offset += (rest % length) as isize * stride;
                rest /= length;
            }
            span[offset as usize]
        }));
        Ok(elements)
    }

    fn of<T: bytemuck::Pod + gprint::Element>(&self, logger: &Logger) -> Result<Array, Failure> {
        Ok(Array::from_slice(&self.elements::<T>(logger)?))
    }

    fn copy(&self, logger: &Logger, element: Element) -> Result<Array, Failure> {
        let flat = match element {
            1 => {
                let bytes = self.elements::<u8>(logger)?;
                Array::from_slice(&Vec::from_iter(bytes.into_iter().map(|byte| byte != 0)))
            }
            2 => self.of::<i8>(logger)?,
            3 => self.of::<i16>(logger)?,
            4 => self.of::<i32>(logger)?,
            5 => self.of::<i64>(logger)?,
            6 => self.of::<u8>(logger)?,
            7 => self.of::<u16>(logger)?,
            8 => self.of::<u32>(logger)?,
            9 => self.of::<u64>(logger)?,
            10 => self.of::<f16>(logger)?,
            11 => self.of::<bf16>(logger)?,
            12 => self.of::<f32>(logger)?,
            13 => self.of::<f64>(logger)?,
            14 => self.of::<Complex<f32>>(logger)?,
            15 => self.of::<Complex<f64>>(logger)?,
            _ => {
                return Err(Failure::argument(format_args!(
                    "{element} is no gprint_element"
                )));
            }
        };
        flat.reshape(self.shape, self.layout())
            .map_err(Failure::argument)
    }
}

/// # Safety
/// The arguments are as `gprint.h` asks.
unsafe fn view<'a>(
    data: *const c_void,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
) -> Result<View<'a>, Failure> {
    // SAFETY: the caller's promise.
    let (shape, strides) = unsafe {
        (
            slice("the shape", shape, rank)?,
            slice("the strides", strides, rank)?,
        )
    };
    let data = data.cast();
    Ok(View {
        data,
        shape,
        strides,
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_disp(
    logger: *mut Logger,
    data: *const c_void,
    element: Element,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
    format: *const c_char,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            let format = match format.is_null() {
                true => None,
                false => Some(
                    text("the format", format)?
                        .parse()
                        .map_err(Failure::argument)?,
                ),
            };
            let array = view(data, rank, shape, strides)?.copy(logger, element)?;
            logger.disp(&array, format).map_err(|error| {
                Failure::new(
                    Status::ErrorOutput,
                    format_args!("cannot show the array: {error}"),
                )
            })
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_save(
    logger: *mut Logger,
    path: *const c_char,
    data: *const c_void,
    element: Element,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        with(logger, |logger| {
            let path = text("the path", path)?;
            let array = view(data, rank, shape, strides)?.copy(logger, element)?;
            array
                .save(path)
                .map_err(|error| Failure::new(Status::ErrorOutput, error))
        })
    }
}
