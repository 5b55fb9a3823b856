//! Accepting and rejecting the rules, skills and hooks that repeated lessons suggest.

use crossterm::event::{Event, KeyCode};
use ctx_core::base::scope::Scope;
use ctx_core::view::learn::{self, Edits, Proposal, ProposalKind};
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::cmd::ui::look::{self, ACCENT, BOLD, DIM};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys, View, plain};
use crate::cmd::ui::widgets::{List, Page, Preview};

const SOURCES: usize = 50;

pub struct Proposals {
    loading: Task<Vec<Proposal>>,
    proposals: List<Proposal>,
    preview: Preview,
}

impl Proposals {
    pub fn new(context: &Context) -> Self {
        Self { loading: Task::new(context), proposals: List::default(), preview: Preview::new(context) }
    }
}

fn accept(proposal: Proposal, text: Option<String>) -> Action {
    Action::write(move |workspace| {
        let rule = learn::accept(workspace, &proposal, Edits { text, ..Edits::default() })?;
        let files: Vec<_> = rule.files.iter().map(|file| file.path.to_string_lossy()).collect();
        Ok(format!("Accepted. Wrote {}", files.join(", ")))
    })
}

fn reject(proposal: Proposal) -> Action {
    Action::write(move |workspace| {
        learn::reject(workspace, &proposal)?;
        Ok(format!("Rejected: {}", text::summary(&proposal.text, 60)))
    })
}

/// A skill's steps do not fit in a field of one line.
fn can_be_reworded(proposal: &Proposal) -> bool {
    !proposal.text.trim().contains('\n')
}

/// All that accepting it would set up, and then the evidence.
fn page(proposal: &Proposal) -> Page {
    let reach = if proposal.scope == Scope::User { "all your projects" } else { "this project" };
    let mut facts = vec![format!("A {} for {reach}", proposal.kind)];
    facts.extend(proposal.paths.iter().map(|glob| format!("in {glob}")));
    let guard = proposal.guard.iter().filter(|_| proposal.kind == ProposalKind::Hook);
    facts.extend(guard.map(|guard| format!("asks before {guard}")));
    let page = Page::default().text(proposal.text.trim(), BOLD).text(&facts.join(" · "), DIM).gap();
    let page = page.text(&format!("Seen in {}", text::count(proposal.threads, "thread")), ACCENT.bold());
    proposal.sources.iter().rev().take(SOURCES).fold(page, |page, lesson| {
        let day = lesson.date.map_or("undated   ".to_owned(), |date| date.format("%Y-%m-%d").to_string());
        let words = if lesson.text.is_empty() { "(in another project)" } else { &lesson.line() };
        page.led(Span::styled(format!("{day} "), DIM), words)
    })
}

impl View for Proposals {
    fn refresh(&mut self) {
        self.loading.start(|workspace| Ok(learn::compound(workspace, false)?.proposals));
    }

    fn update(&mut self) {
        if let Some(proposals) = self.loading.finished() {
            self.proposals.set(proposals, |a, b| a.id == b.id);
            self.preview.expire();
        }
        let job = |proposal: &Proposal| {
            let page = page(proposal);
            move |_: &_| Ok(page)
        };
        self.preview.follow(self.proposals.selected(), |proposal| proposal.id.clone(), job);
    }

    fn is_busy(&self) -> bool {
        self.loading.is_busy() || self.preview.is_busy()
    }

    fn handle(&mut self, event: &Event) -> Option<Action> {
        let (key, proposal) = (plain(event)?, self.proposals.selected()?.clone());
        let about = |question: &str| format!("{question} {}", proposal.text);
        match key {
            KeyCode::Char('a') => {
                return Some(Action::Confirm(about("Accept?"), Box::new(accept(proposal, None))));
            }
            KeyCode::Char('r') => {
                return Some(Action::Confirm(about("Reject for good?"), Box::new(reject(proposal))));
            }
            KeyCode::Char('e') if can_be_reworded(&proposal) => {
                let draft = proposal.text.clone();
                return Some(Action::ask("Accept in these words", &draft, |words| {
                    accept(proposal, Some(words))
                }));
            }
            KeyCode::Enter => return Some(Action::read(move |_| Ok(page(&proposal)))),
            KeyCode::PageUp | KeyCode::PageDown => self.preview.scroll(key),
            key => self.proposals.navigate(key),
        }
        None
    }

    fn keys(&self) -> Keys {
        let mut keys = vec![("↑↓", "choose"), ("a", "accept"), ("r", "reject")];
        keys.extend(self.proposals.selected().is_some_and(can_be_reworded).then_some(("e", "reword")));
        keys.push(("enter", "read"));
        keys
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let [list, preview] = look::beside(area);
        let empty = "No proposal yet. A lesson must come up in three separate threads.";
        self.proposals.draw(frame, list, ("Proposals", true), empty, |proposal, width| {
            let kind = Span::styled(format!("{:<5}", proposal.kind), ACCENT);
            [look::row(
                kind,
                &proposal.text,
                Span::styled(text::count(proposal.threads, "thread"), DIM),
                width,
            )]
        });
        self.preview.draw(frame, preview, "");
    }
}
