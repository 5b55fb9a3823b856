//! What the hooks bring up unasked.

use anyhow::Result;

use super::visit::Visit;

/// The window is empty: a new conversation, a clear or a compaction.
pub fn at_start(_visit: &mut Visit) -> Result<()> {
    Ok(())
}

/// `prompt` is the user's own words, redacted and already in the journal.
pub fn on_prompt(_visit: &mut Visit, _prompt: &str) -> Result<()> {
    Ok(())
}
