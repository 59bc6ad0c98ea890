/// A text for each step. They lie end to end, since a string apiece would take more memory than a few columns do.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Labels {
    text: String,
    ends: Vec<usize>,
}

impl Labels {
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, step: usize) -> Option<&str> {
        let end = *self.ends.get(step)?;
        Some(&self.text[step.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}

impl<T: AsRef<str>> Extend<T> for Labels {
    fn extend<I: IntoIterator<Item = T>>(&mut self, labels: I) {
        for label in labels {
            self.text.push_str(label.as_ref());
            self.ends.push(self.text.len());
        }
    }
}

impl<T: AsRef<str>> FromIterator<T> for Labels {
    fn from_iter<I: IntoIterator<Item = T>>(labels: I) -> Labels {
        let mut all = Labels::default();
        all.extend(labels);
        all
    }
}
