//! Topics and their state.

/// The re-entry brief of the topic that `name` stands for.
pub fn re_entry(_workspace: &crate::Workspace, _name: &str) -> anyhow::Result<Option<String>> {
    Ok(None)
}
