use crate::Result;

/// Warns when a writer is dropped with its work lost, unless an error or a panic has told of that.
#[derive(Debug)]
pub(crate) struct Unfinished(Option<&'static str>);

impl Unfinished {
    pub(crate) fn new(warning: &'static str) -> Self {
        Self(Some(warning))
    }

    /// The user has been told how the writer ended.
    pub(crate) fn settle(&mut self) {
        self.0 = None;
    }

    /// Passes on the outcome of a call whose failure ends the writer.
    pub(crate) fn watch<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|_| self.settle())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(warning) = self.0.filter(|_| !std::thread::panicking()) {
            log::warn!(target: "libmini", "{warning}");
        }
    }
}
