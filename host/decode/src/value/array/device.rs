//! Arrays copied from the GPU's memory.

use cust::error::CudaResult;
use cust::memory::{CopyDestination, DeviceCopy, DevicePointer, DeviceSlice};

use super::{Array, Class, Element};

impl Array {
    /// Copies a cust `DeviceBuffer` or `DeviceSlice` into an array of one dimension. Wait for the
    /// kernels that write it first.
    ///
    /// ```no_run
    /// # fn show(y: &cust::memory::DeviceBuffer<f32>) -> Result<(), Box<dyn std::error::Error>> {
    /// use gprint::{Array, Layout};
    ///
    /// let y = Array::from_device(y)?.reshape([32, 32], Layout::RowMajor)?;
    /// print!("{}", y.tile([0, 0], [4, 4])?.disp());
    /// println!("{}", y.summary());
    /// y.save("y.mat")?;
    /// # Ok(()) }
    /// ```
    pub fn from_device<T: Element + DeviceCopy>(elements: &DeviceSlice<T>) -> CudaResult<Self> {
        let mut outline = Self::from_slice::<T>(&[]).outline;
        outline.shape = vec![elements.len()];
        let byte_len = elements.len() * size_of::<T>();
        let start = DevicePointer::<u8>::from_raw(elements.as_device_ptr().as_raw());
        // SAFETY: these are the bytes of `elements`, which outlives the copy and has no padding.
        let source = unsafe { DeviceSlice::from_raw_parts(start, byte_len) };
        let mut copied = Ok(());
        let array = Self::filled(outline, byte_len, |bytes| {
            copied = source.copy_to(bytes);
            // Make each byte a valid `bool`: memory that no kernel has written can hold any value.
            if T::CLASS == Class::Bool {
                bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
            }
        });
        copied.map(|()| array)
    }
}
