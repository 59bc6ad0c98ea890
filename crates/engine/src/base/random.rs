//! Counter-based random numbers: a draw depends only on its key and its position,
//! so every back end and every thread count sees the same ones.

/// Threefry-2x32 with 20 rounds (Salmon et al. 2011). It only adds, rotates and xors, so loops over it vectorise.
#[inline(always)]
pub fn threefry(key: u64, counter: [u32; 2]) -> [u32; 2] {
    const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    let (low, high) = (key as u32, (key >> 32) as u32);
    let keys = [low, high, low ^ high ^ 0x1BD1_1BDA];
    let (mut a, mut b) = (counter[0].wrapping_add(low), counter[1].wrapping_add(high));
    for block in 0..5 {
        for rotation in ROTATIONS[block % 2] {
            a = a.wrapping_add(b);
            b = b.rotate_left(rotation) ^ a;
        }
        a = a.wrapping_add(keys[(block + 1) % 3]);
        b = b.wrapping_add(keys[(block + 2) % 3]).wrapping_add(block as u32 + 1);
    }
    [a, b]
}

/// Whole numbers up to this one are exact in f32, which is how the engine holds indices and step numbers.
pub const MAX_EXACT: usize = 1 << 24;

/// What a random tensor holds. Every value is exact in f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Distribution {
    /// Uniform between 0 and 1, both excluded.
    Unit,
    /// Uniform on the whole numbers below this one.
    Below(u32),
}

impl Distribution {
    /// Element `index` of the tensor that `key` draws at `step`.
    #[inline(always)]
    pub fn draw(self, key: u64, step: u32, index: u32) -> f32 {
        let [bits, _] = threefry(key, [index, step]);
        match self {
            Distribution::Unit => ((bits >> 9) as i32 as f32 + 0.5) / (1 << 23) as f32,
            Distribution::Below(end) => ((u64::from(bits) * u64::from(end)) >> 32) as i32 as f32,
        }
    }
}

/// A sequential stream for work outside a graph: initial weights, simulations, restarts.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Rng {
    key: u64,
    position: u64,
}

impl Rng {
    /// The stream that belongs to `seed`.
    pub fn new(seed: u64) -> Self {
        Rng { key: seed, position: 0 }
    }

    /// An independent stream, for a job that may run on another thread.
    pub fn split(&mut self) -> Rng {
        Rng::new(self.bits())
    }

    /// The stream that [`Rng::split`] would give after this many others.
    #[doc(hidden)]
    pub fn nth_split(&self, earlier: usize) -> Rng {
        Rng { position: self.position + earlier as u64, ..*self }.split()
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        let [low, high] = threefry(self.key, [self.position as u32, (self.position >> 32) as u32]);
        self.position += 1;
        u64::from(high) << 32 | u64::from(low)
    }

    /// Uniform between the bounds, both excluded.
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.bits() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Standard normal.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform(0.0, 1.0).ln()).sqrt() * self.uniform(0.0, std::f64::consts::TAU).cos()
    }

    /// Uniform on `0..end`.
    pub fn below(&mut self, end: usize) -> usize {
        ((u128::from(self.bits()) * end as u128) >> 64) as usize
    }

    /// The numbers below `length` in random order.
    pub fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..length).collect();
        for last in (1..length).rev() {
            order.swap(last, self.below(last + 1));
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threefry_matches_the_published_vectors() {
        assert_eq!(threefry(0, [0, 0]), [0x6b20_0159, 0x99ba_4efe]);
        assert_eq!(threefry(0x0370_7344_1319_8a2e, [0x243f_6a88, 0x85a3_08d3]), [0xc492_3a9c, 0x483d_f7a0]);
    }
}
