//! Reads JSON Lines files of any size in flat memory.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result};

use crate::files;

pub const LINE_LIMIT: u64 = 32 << 20;

/// Calls `visit` with each line from `offset` on, and returns the offset to go on from. A last line with no line feed
/// may be half written: it is visited, and will be again. A line past the limit is passed as `None`.
pub fn forward(
    path: &Path,
    mut offset: u64,
    mut visit: impl FnMut(Option<&[u8]>) -> ControlFlow<()>,
) -> Result<u64> {
    let mut read = || -> std::io::Result<u64> {
        let mut file = files::open(path)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut reader = BufReader::with_capacity(64 << 10, file);
        let mut line = Vec::new();
        loop {
            line.clear();
            let mut length = reader.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line)?;
            let too_long = length as u64 == LINE_LIMIT && !line.ends_with(b"\n");
            if too_long {
                length += reader.skip_until(b'\n')?;
            }
            let is_whole = too_long || line.ends_with(b"\n");
            let flow = if length > 0 { visit((!too_long).then_some(&line)) } else { ControlFlow::Break(()) };
            if is_whole {
                offset += length as u64;
            }
            if flow.is_break() || !is_whole {
                return Ok(offset);
            }
        }
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The first answer of `find` over the lines from the last one back, looking at no more than the last `reach` bytes.
pub fn backward<T>(path: &Path, reach: u64, mut find: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    use std::os::unix::fs::FileExt;
    let file = files::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    let floor = length.saturating_sub(reach);
    let (mut start, mut step, mut unread) = (length, 16 << 10, Vec::new());
    while start > floor {
        let size = step.min(start - floor);
        start -= size;
        let mut block = vec![0; size as usize];
        file.read_exact_at(&mut block, start).ok()?;
        block.append(&mut unread);
        let mut end = block.len();
        for newline in memchr::memrchr_iter(b'\n', &block) {
            if let Some(found) = find(&block[newline + 1..end]) {
                return Some(found);
            }
            end = newline;
        }
        block.truncate(end);
        (unread, step) = (block, step * 2);
    }
    (start == 0).then(|| find(&unread)).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_directions_see_the_same_lines() {
        let mut random = fastrand::Rng::with_seed(1);
        let file = tempfile::NamedTempFile::new().unwrap();
        for _ in 0..20 {
            let lines: Vec<_> =
                (0..random.usize(1..9)).map(|n| n.to_string().repeat(random.usize(1..40_000))).collect();
            let text = lines.join("\n");
            std::fs::write(&file, &text).unwrap();
            let (mut ahead, mut back) = (Vec::new(), Vec::new());
            let offset = forward(file.path(), 0, |line| {
                ahead.push(String::from_utf8_lossy(line.unwrap()).trim_end().to_owned());
                ControlFlow::Continue(())
            });
            backward(file.path(), u64::MAX, |line| {
                back.insert(0, String::from_utf8_lossy(line).into_owned());
                None::<()>
            });
            assert!(ahead == lines && back == lines);
            assert_eq!(offset.unwrap() as usize, text.len() - lines.last().unwrap().len());
        }
    }
}
