//! What the user asked every conversation to know.

use ctx_text::budget::{self, Section};
use ctx_text::text;

use crate::Workspace;
use crate::store::memory;

/// In bytes, so that they fit in one hook's output beside a whole brief.
const LIMIT: usize = 2_600;

/// The newest that fit, framed.
pub fn memories(workspace: &Workspace) -> Option<String> {
    let memories = memory::memories(workspace);
    let lines = (0..).zip(&memories).map(|(rank, note)| (rank, format!("- {}", text::one_line(&note.text))));
    let heading = "The user asked you to keep these in mind, the newest first:";
    let mut body = budget::fit(&[Section::new(heading, lines)], LIMIT, str::len);
    let left_out = memories.len() + 1 - body.lines().count().max(1);
    if left_out > 0 {
        body += &format!("\n`ctx remember` lists {left_out} more.");
    }
    (!memories.is_empty()).then(|| text::framed("memory", &body))
}
