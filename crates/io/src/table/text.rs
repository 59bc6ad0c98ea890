//! From a file to a stream of text.

use encoding_rs_io::DecodeReaderBytesBuilder;
use hindcause_engine::base::{Error, Result};
use sha2::{Digest, Sha256};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// The start of a text is at least this many lines and bytes after any comments, if it has them.
const START_LINES: usize = 40;
const START_BYTES: usize = 1 << 15;
const MAX_START_BYTES: u64 = 1 << 26;
/// Stands for bytes that are not UTF-8. Unicode sets it aside for such use, so no text has it.
const UNDECODED: char = '\u{fffe}';

/// Where a table comes from. It can be opened more than once.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A file.
    Path(&'a Path),
    /// The contents of one.
    Bytes(&'a [u8]),
}

pub(crate) fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("cannot be read: {cause}"))
}

/// Refuses labels that have lost a character to another encoding.
pub(super) fn require_decoded(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    require_none(char::REPLACEMENT_CHARACTER, labels)
}

/// The same for names from the start of a text. One that was saved with U+FFFD in it is the file's own, and is kept.
pub(super) fn require_decoded_names(names: &[String]) -> Result<()> {
    require_none(UNDECODED, names)
}

fn require_none(mark: char, words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    match words.into_iter().find(|word| word.as_ref().contains(mark)) {
        Some(word) => Err(Error::Input(format!(
            "the encoding is not UTF-8, so {:?} has lost a character; save the file as UTF-8, which Excel calls \"CSV UTF-8\"",
            word.as_ref().replace(mark, "?")
        ))),
        None => Ok(()),
    }
}

pub(crate) fn hexadecimal(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

struct Hashing<'h, R>(R, &'h mut Sha256);

impl<R: Read> Read for Hashing<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.update(&buffer[..length]))
    }
}

impl<'a> Source<'a> {
    fn open(self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Source::Path(path) => Box::new(std::fs::File::open(path).map_err(unreadable)?),
            Source::Bytes(bytes) => Box::new(bytes),
        })
    }

    /// The hash of its bytes, in hexadecimal.
    #[doc(hidden)]
    pub fn sha256(self) -> Result<String> {
        let mut hash = Sha256::new();
        let mut bytes = BufReader::with_capacity(1 << 16, Hashing(self.open()?, &mut hash));
        io::copy(&mut bytes, &mut io::sink()).map_err(unreadable)?;
        drop(bytes);
        Ok(hexadecimal(hash))
    }

    /// What a variable is called after it: the file's name without its endings.
    pub(super) fn stem(self) -> String {
        let Source::Path(mut path) = self else { return "x0".into() };
        if path.extension().is_some_and(|ending| ending == "gz") {
            path = path.file_stem().map_or(path, Path::new);
        }
        path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Calls `read` with the first whole lines of the text, and with a reader of all of it. Also returns the hash of the
    /// bytes that were read, in hexadecimal.
    ///
    /// The text is UTF-8, or UTF-16 with a byte-order mark. Other bytes become [`UNDECODED`] in the first lines and
    /// U+FFFD in the reader, which does no harm in a title or a comment.
    pub(super) fn with_text<T>(self, read: impl FnOnce(&str, &mut dyn Read) -> Result<T>) -> Result<(T, String)> {
        let mut hash = Sha256::new();
        let result = {
            let mut bytes = BufReader::with_capacity(1 << 16, Hashing(self.open()?, &mut hash));
            let is_zipped = bytes.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
            let bytes: Box<dyn Read> =
                if is_zipped { Box::new(flate2::bufread::MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
            let mut text =
                BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes));

            let (mut start, mut limited, mut lines) = (Vec::new(), (&mut text).take(MAX_START_BYTES), 0);
            let mut comments = 0;
            while (lines < START_LINES || start.len() - comments < START_BYTES)
                && limited.read_until(b'\n', &mut start).map_err(unreadable)? > 0
            {
                if start[comments] == b'#' && lines == 0 { comments = start.len() } else { lines += 1 }
            }
            Error::require(!start.contains(&0), || {
                "this is not a text table, nor NetCDF, Parquet, .npy or a workbook; unpack it, or save it as CSV, in UTF-8".into()
            })?;
            let marked = start
                .utf8_chunks()
                .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().first().map(|_| UNDECODED)));
            let mut all = DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).build(start.chain(text));
            read(&String::from_iter(marked), &mut all)?
        };
        Ok((result, hexadecimal(hash)))
    }

    /// The lines that are not blank, up to `most`. A pipe cannot be read again, and counts none.
    pub(super) fn count_lines(self, end: u8, most: usize) -> Result<usize> {
        if matches!(self, Source::Path(path) if !path.is_file()) {
            return Ok(0);
        }
        let count = |_: &str, text: &mut dyn Read| {
            let lines = BufReader::with_capacity(1 << 16, text).split(end).map_while(io::Result::ok);
            Ok(lines.filter(|line| !line.trim_ascii().is_empty()).take(most).count())
        };
        Ok(self.with_text(count)?.0)
    }

    /// Puts the file's name before a cause.
    #[doc(hidden)]
    pub fn blame(self, cause: Error) -> Error {
        match self {
            Source::Path(path) => Error::Input(format!("{}: {cause}", path.display())),
            Source::Bytes(_) => cause,
        }
    }
}
