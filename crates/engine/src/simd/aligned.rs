use super::Float;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Zeroed numbers that start on a cache line, so that no vector straddles two.
pub(crate) struct Aligned<T>(Vec<CacheLine>, PhantomData<T>);

impl<T: Float> Aligned<T> {
    /// At least `length` of them.
    pub fn new(length: usize) -> Self {
        Aligned(vec![CacheLine([0; 64]); (length * size_of::<T>()).div_ceil(size_of::<CacheLine>())], PhantomData)
    }
}

impl<T: Float> Deref for Aligned<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Float> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
