//! Before and after a compaction.

use anyhow::Result;

use super::stop::notice_shell_changes;
use super::visit::Visit;
use crate::base::host::Host;
use crate::capture::host::Moment;
use crate::capture::meter;
use crate::view::brief;

pub fn handle(visit: &mut Visit) -> Result<()> {
    let host = visit.payload.host;
    match visit.payload.compaction() {
        _ if visit.payload.from_subagent => {}
        // Gemini sends this before every request to the model, whether or not it compresses.
        Moment::Before { automatic: true } if host == Host::Gemini => {}
        Moment::Before { automatic } => {
            visit.conversation.instantly_saved = None;
            visit.catch_up();
            visit.step(notice_shell_changes);
            if automatic {
                visit.step(|visit| meter::observe(&visit.workspace, &mut visit.conversation));
            }
            if host == Host::Gemini {
                visit.start_window();
                visit.conversation.brief_due = true;
            }
            if let Some(standing) = visit.save_ledger()?.filter(|_| host == Host::Claude) {
                visit.tell_summariser(brief::for_summariser(&standing));
            }
        }
        // Codex keeps its summary for the transcript.
        Moment::After(_) if host == Host::Codex => {}
        Moment::After(summary) => drop(visit.record(vec![summary])?),
    }
    Ok(())
}
