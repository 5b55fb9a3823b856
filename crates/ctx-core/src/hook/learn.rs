//! Where the hooks apply what was learnt.

use anyhow::Result;

use super::visit::Visit;
use crate::host::Use;
use crate::journal::Event;

pub fn at_start(_visit: &mut Visit) -> Result<()> {
    Ok(())
}

pub fn on_prompt(_visit: &mut Visit, _prompt: &str) -> Result<()> {
    Ok(())
}

pub fn before_tool(_visit: &mut Visit, _intent: &Use) -> Result<()> {
    Ok(())
}

pub fn after_tool(_visit: &mut Visit, _stored: &[Event]) -> Result<()> {
    Ok(())
}

pub fn at_end(_visit: &mut Visit) -> Result<()> {
    Ok(())
}
