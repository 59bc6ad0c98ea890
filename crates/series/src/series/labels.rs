use std::sync::Arc;

/// A text for each step. They lie end to end, since a string apiece would take more memory than a few columns do.
/// The results of a series share its labels.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Labels {
    text: Arc<String>,
    ends: Arc<Vec<usize>>,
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
        let (text, ends) = (Arc::make_mut(&mut self.text), Arc::make_mut(&mut self.ends));
        for label in labels {
            text.push_str(label.as_ref());
            ends.push(text.len());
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
