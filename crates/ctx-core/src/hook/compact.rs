//! Before and after a compaction.

use anyhow::Result;

use super::stop::notice_shell_changes;
use super::visit::Visit;
use crate::capture::host::Moment;
use crate::capture::meter;
use crate::view::brief;

pub fn handle(visit: &mut Visit) -> Result<()> {
    let habits = visit.payload.host.habits();
    match visit.payload.compaction() {
        _ if visit.payload.from_subagent => {}
        Moment::Before { automatic: true } if habits.has_false_compactions => {}
        Moment::Before { automatic } => {
            visit.conversation.instantly_saved = None;
            visit.catch_up();
            // The summary takes long enough for the catch-up process to ask git.
            visit.step(|visit| notice_shell_changes(visit, !visit.workspace.config.catch_up));
            if automatic {
                visit.step(|visit| meter::observe(&visit.workspace, &mut visit.conversation));
            }
            if habits.is_silent_after_compaction {
                let reading = meter::read(&visit.workspace, &mut visit.conversation, 0).filter(|_| automatic);
                visit.start_window();
                visit.conversation.meter.compacting_from = reading.map(|reading| reading.used);
                visit.conversation.brief_due = true;
            }
            if let Some(standing) = visit.save_ledger()?.filter(|_| habits.takes_summary_instructions) {
                visit.tell_summariser(brief::for_summariser(&standing));
            }
        }
        Moment::After(_) if habits.withholds_summary => {}
        Moment::After(summary) => drop(visit.record(vec![summary])?),
    }
    Ok(())
}
