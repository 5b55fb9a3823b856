//! The flags that add lines to a ledger or a handoff, and the one that names a thread.

use anyhow::{Context, Result};
use ctx_core::Workspace;
use ctx_core::store::note::Role;
use ctx_core::store::thread::{self, Thread};

#[derive(clap::Args)]
#[command(next_help_heading = "Lines (each may be repeated)")]
pub struct Lines {
    /// What the work is for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Vec<String>,
    /// A standing instruction, kept word for word
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    constraint: Vec<String>,
    /// Something finished; closes a step or question with the same text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    done: Vec<String>,
    /// What is under way
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    now: Vec<String>,
    /// A step still to take
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Vec<String>,
    /// A choice and its reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    decision: Vec<String>,
    /// Something still unknown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Vec<String>,
    /// What stands in the way
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    blocker: Vec<String>,
    /// An approach that worked
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    worked: Vec<String>,
    /// An approach that failed, and why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    failed: Vec<String>,
}

impl Lines {
    pub fn into_vec(self) -> Vec<(Role, String)> {
        let by_role = [
            (Role::Goal, self.goal),
            (Role::Constraint, self.constraint),
            (Role::Done, self.done),
            (Role::Now, self.now),
            (Role::Next, self.next),
            (Role::Decision, self.decision),
            (Role::Question, self.question),
            (Role::Blocker, self.blocker),
            (Role::Worked, self.worked),
            (Role::Failed, self.failed),
        ];
        let lines =
            by_role.into_iter().flat_map(|(role, texts)| texts.into_iter().map(move |text| (role, text)));
        lines.filter(|(_, text)| !text.trim().is_empty()).collect()
    }
}

pub fn named_thread(workspace: &Workspace, reference: Option<&str>) -> Result<Option<Thread>> {
    let find = |reference| {
        thread::find(workspace, reference)?
            .with_context(|| format!("no thread is `{reference}`; `ctx ledger list` shows them"))
    };
    reference.map(find).transpose()
}
