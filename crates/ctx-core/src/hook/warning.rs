//! Warns the agent and the user, once a tier, as the window fills.

use anyhow::Result;
use ctx_text::text;

use super::visit::Visit;
use crate::base::host::Host;
use crate::capture::meter;

pub fn check(visit: &mut Visit, unreported: u64) -> Result<()> {
    if visit.payload.from_subagent {
        return Ok(());
    }
    let Some(reading) = meter::read(&visit.workspace, &mut visit.conversation, unreported) else {
        return Ok(());
    };
    if visit.payload.host == Host::Gemini && visit.conversation.meter.has_dropped(reading) {
        visit.start_window();
        return visit.restore();
    }
    let Some(tier) = visit.conversation.meter.advance(reading).filter(|_| visit.workspace.config.warnings)
    else {
        return Ok(());
    };
    let (percent, used, point) = (reading.percent().min(100), reading.used / 1000, reading.point / 1000);
    let fact =
        format!("{percent}% of the room before auto-compaction is used ({used}k of about {point}k tokens)");
    let record = "`ctx ledger update --decision … --failed … --next …`";
    let advice = match tier {
        ..70 => "Nothing needs doing yet.".to_owned(),
        70..85 => format!(
            "At the next natural pause, write down what only you know (reasons, dead ends, the next step) with {record}, then carry on."
        ),
        _ => format!(
            "Compaction is near. Write down now what only you know (reasons, dead ends, the next step) with {record}, then carry on."
        ),
    };
    visit.tell_model(text::framed("warning", &format!("{fact}. {advice}")));
    if tier >= 70 {
        visit.catch_up();
    }
    let is_saved = tier >= 70 && visit.step(Visit::save_ledger).flatten().is_some();
    visit.tell_user(if is_saved { format!("{fact}; the ledger is saved, so /clear is safe") } else { fact });
    Ok(())
}
