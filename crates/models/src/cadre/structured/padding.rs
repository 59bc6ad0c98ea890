use hindcause_series::Standardised;

/// A series with the first and last step of each run repeated, so that no window of steps reads across a seam.
pub(super) struct Padding {
    /// For each position in the padded series, the step of the original series that it holds.
    pub steps: Vec<usize>,
    /// For each step of the original series, its position in the padded one.
    pub places: Vec<usize>,
}

impl Padding {
    pub fn new(data: &Standardised, before: usize, after: usize) -> Padding {
        let (mut steps, mut places) = (Vec::new(), Vec::new());
        for step in 0..data.steps() {
            let [is_first, is_last] =
                [step, step + 1].map(|step| data.history.get(step).is_none_or(|&history| history == 0));
            steps.resize(steps.len() + if is_first { before } else { 0 }, step);
            places.push(steps.len());
            steps.resize(steps.len() + 1 + if is_last { after } else { 0 }, step);
        }
        Padding { steps, places }
    }
}
