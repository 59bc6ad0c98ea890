//! Where files are written whole before they are renamed into place.
//!
//! A run that is killed cannot tidy up. So each hidden folder has an empty file beside it, which its run keeps locked.
//! The system drops the lock when the run ends in any way, and the next run removes what nobody holds.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const PREFIX: &str = ".hindcause-";
const RANDOM_LETTERS: usize = 12;
const SUFFIX: &str = ".lock";
/// An empty file of this name marks a hidden folder whose run has claimed the folder around it.
const CLAIM: &str = ".claim";

/// A hidden folder, which is removed when this is dropped.
pub(super) struct Staging {
    lock: NamedTempFile,
}

fn folder_of(lock: &Path) -> PathBuf {
    lock.with_extension("")
}

fn locks_in(parent: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(parent).into_iter().flatten().flatten().filter(is_lock).map(|entry| entry.path())
}

fn is_held(lock: &Path) -> bool {
    File::open(lock).is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

fn is_lock(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let letters = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    letters.is_some_and(|letters| letters.len() == RANDOM_LETTERS)
        && entry.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
}

/// The folder goes first, so that none is ever left without its lock.
fn clear_if_abandoned(lock: &Path) -> io::Result<()> {
    let held = File::options().write(true).open(lock)?;
    held.try_lock()?;
    match fs::remove_dir_all(folder_of(lock)) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        _ => fs::remove_file(lock),
    }
}

impl Staging {
    /// First clears what killed runs left in `parent`, which may be what fills the disk.
    pub fn within(parent: &Path) -> io::Result<Staging> {
        for lock in locks_in(parent) {
            // What cannot be removed, such as another user's, is in nobody's way.
            let _ = clear_if_abandoned(&lock);
        }
        loop {
            let mut name = tempfile::Builder::new();
            let lock = name.prefix(PREFIX).rand_bytes(RANDOM_LETTERS).suffix(SUFFIX).tempfile_in(parent)?;
            // On a file system without locks no other run gets one either, and so none clears anything.
            let _ = lock.as_file().lock();
            // Another run may have cleared it in the moment before it was locked.
            if lock.path().try_exists()? {
                fs::create_dir(folder_of(lock.path()))?;
                return Ok(Staging { lock });
            }
        }
    }

    /// One that keeps other runs from claiming `parent` while it lasts, or nothing if another run has done that.
    pub fn claiming(parent: &Path) -> io::Result<Option<Staging>> {
        let staging = Staging::within(parent)?;
        // Each run marks its claim before it looks for others, so two never miss each other.
        File::create(staging.path_of(CLAIM))?;
        let mut others = locks_in(parent).filter(|lock| lock.file_name() != staging.lock.path().file_name());
        Ok((!others.any(|lock| folder_of(&lock).join(CLAIM).exists() && is_held(&lock))).then_some(staging))
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        folder_of(self.lock.path()).join(name)
    }

    /// Writes a file through to the disk, and says where it is.
    pub fn write(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<PathBuf> {
        let hidden = self.path_of(name);
        let mut file = BufWriter::new(File::create(&hidden)?);
        write(&mut file)?;
        file.into_inner()?.sync_all()?;
        Ok(hidden)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let is_left = fs::remove_dir_all(folder_of(self.lock.path())).is_err();
        self.lock.disable_cleanup(is_left);
    }
}
