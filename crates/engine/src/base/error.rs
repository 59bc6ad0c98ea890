use std::path::PathBuf;

/// Everything that can go wrong, each as one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or a setting cannot be used as given.
    #[error("{0}")]
    Input(String),
    /// A graph was built or fed with shapes or names that do not fit together.
    #[error("invalid graph: {0}")]
    Graph(String),
    /// The positions in a batch of the matrices that have no inverse at this precision.
    #[error("{} of the matrices are singular, first number {}", .0.len(), .0[0])]
    Singular(Vec<usize>),
    /// The positions in a batch of the matrices that lie outside a function's domain.
    #[error("{} of the matrices are outside the function's domain, first number {}", .0.len(), .0[0])]
    OutOfDomain(Vec<usize>),
    /// A fit broke down.
    #[error("{0}")]
    Numerical(String),
    /// The GPU failed or ran out of memory, or a bug stopped the CPU back end.
    #[error("{0}")]
    Device(String),
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// A result could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
}

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For a result of a fitted model that is infinite or NaN.
    #[doc(hidden)]
    pub fn overflow(what: impl std::fmt::Display) -> Error {
        Error::Input(format!(
            "{what} is not finite; the data lie far beyond all that was fitted, or the model is damaged"
        ))
    }

    /// Fails with [`Error::Input`] unless `holds`.
    #[doc(hidden)]
    pub fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::Input(cause())) }
    }
}
