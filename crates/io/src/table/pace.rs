//! How a column of numbers moves from row to row.

/// Rounding, and months of unequal length, change a step of decimal years by less than this share.
const ROUNDING: f64 = 0.15;

/// It takes no memory for each row.
#[derive(Clone)]
pub(super) struct Pace {
    previous: f64,
    step: f64,
    steps: usize,
    /// How many steps are equal to the one before, and how many are so but for rounding.
    equal: usize,
    alike: usize,
    turns: bool,
}

impl Pace {
    pub const EMPTY: Pace = Pace { previous: f64::NAN, step: f64::NAN, steps: 0, equal: 0, alike: 0, turns: false };

    pub fn add(&mut self, value: f64) {
        let step = value - std::mem::replace(&mut self.previous, value);
        if !step.is_nan() {
            self.turns |= step * self.step < 0.0;
            self.equal += usize::from(step == self.step && step != 0.0);
            self.alike += usize::from((step - self.step).abs() < ROUNDING * step.abs());
            (self.step, self.steps) = (step, self.steps + 1);
        }
    }

    /// Whether it runs one way, and mostly by the same step, as a clock with some gaps does.
    pub fn is_regular(&self) -> bool {
        self.is_steady() && 2 * self.equal > self.steps
    }

    /// The same, where the numbers may have been rounded.
    pub fn is_steady(&self) -> bool {
        !self.turns && self.alike > 2 && 2 * self.alike > self.steps
    }
}
