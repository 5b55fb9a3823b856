//! The pack editor. It edits a request, and shows the pack that the core makes of it.

mod contents;
mod edits;

use crossterm::event::{Event, KeyCode};
use ctx_core::view::pack::{Request, template};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::cmd::ui::look::{self, ACCENT, BOLD, DIM, GOOD, WARN};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys, View, plain};
use crate::cmd::ui::widgets::{Field, List, Preview};
use contents::{Contents, File, Worktree};

#[derive(Clone, Copy, PartialEq)]
enum Focus {
    Included,
    Suggested,
    Task,
    Find,
}

pub struct PackEditor {
    request: Request,
    earlier: Vec<Request>,
    worktree: Worktree,
    focus: Focus,
    task: Field,
    wanted: Field,
    packing: Task<Contents>,
    tokens: usize,
    included: List<File>,
    suggested: List<File>,
    finding: Task<Vec<File>>,
    found: List<File>,
    preview: Preview,
}

impl PackEditor {
    pub fn new(context: &Context, request: Request) -> Self {
        Self {
            task: Field::new(&request.query),
            request,
            earlier: Vec::new(),
            worktree: Worktree::default(),
            focus: Focus::Included,
            wanted: Field::default(),
            packing: Task::new(context),
            tokens: 0,
            included: List::default(),
            suggested: List::default(),
            finding: Task::new(context),
            found: List::default(),
            preview: Preview::new(context),
        }
    }

    fn list(&mut self) -> &mut List<File> {
        match self.focus {
            Focus::Included | Focus::Task => &mut self.included,
            Focus::Suggested => &mut self.suggested,
            Focus::Find => &mut self.found,
        }
    }

    fn pack(&mut self) {
        let (worktree, request) = (self.worktree.clone(), self.request.clone());
        self.packing.start(move |workspace| worktree.pack(workspace, &request));
    }

    fn find(&mut self) {
        let (worktree, wanted) = (self.worktree.clone(), self.wanted.text().to_owned());
        self.finding.start(move |workspace| worktree.find(workspace, &wanted));
    }

    fn edit(&mut self, change: impl FnOnce(&mut Request)) {
        self.earlier.push(self.request.clone());
        change(&mut self.request);
        self.pack();
    }

    fn handle_in_task(&mut self, event: &Event) {
        if matches!(plain(event), Some(KeyCode::Enter | KeyCode::Esc | KeyCode::Down)) {
            self.focus = Focus::Included;
        } else if self.task.edit(event) {
            self.request.query = self.task.text().to_owned();
            self.pack();
        }
    }

    fn handle_in_find(&mut self, event: &Event) {
        match plain(event) {
            Some(key @ (KeyCode::Up | KeyCode::Down)) => self.found.navigate(key),
            Some(KeyCode::Esc) => self.focus = Focus::Included,
            Some(KeyCode::Enter) => {
                // Enter may come before the list does, and means the best match of all that was typed.
                while let Some(found) = self.finding.wait() {
                    self.show_found(found);
                }
                if let Some(file) = self.found.remove_selected() {
                    self.edit(|request| edits::add(request, &file.path));
                    self.focus = Focus::Included;
                }
            }
            _ if self.wanted.edit(event) => self.find(),
            _ => {}
        }
    }

    fn show_found(&mut self, found: anyhow::Result<Vec<File>>) {
        self.found.set(found, |_, _| false);
        self.found.select(0);
    }

    fn handle_in_list(&mut self, key: KeyCode) -> Option<Action> {
        match key {
            KeyCode::Left | KeyCode::Right | KeyCode::Char('h' | 'l') => {
                self.focus = if self.focus == Focus::Included { Focus::Suggested } else { Focus::Included };
            }
            KeyCode::Char('a' | ' ') => {
                let file = self.list().selected()?.clone();
                self.edit(
                    |request| if file.is_pinned { edits::unpin } else { edits::add }(request, &file.path),
                );
            }
            KeyCode::Char('x') | KeyCode::Delete => {
                let file = self.list().remove_selected()?;
                self.edit(|request| edits::remove(request, &file.path));
            }
            KeyCode::Char('b') => self.edit(edits::next_named_budget),
            KeyCode::Char('+' | '=') => self.edit(edits::raise_budget),
            KeyCode::Char('-') => self.edit(edits::lower_budget),
            KeyCode::Char('u') => {
                self.request = self.earlier.pop()?;
                self.task = Field::new(&self.request.query);
                self.pack();
            }
            KeyCode::Char('t') => {
                self.earlier.push(self.request.clone());
                self.focus = Focus::Task;
            }
            KeyCode::Char('/') => {
                (self.focus, self.wanted) = (Focus::Find, Field::default());
                self.find();
            }
            KeyCode::Char('s') => return Some(save(self.request.clone())),
            KeyCode::Char('p') => return Some(Action::Print(self.request.clone())),
            KeyCode::Enter => return Some(Action::read(self.worktree.clone().page(self.list().selected()?))),
            KeyCode::PageUp | KeyCode::PageDown => self.preview.scroll(key),
            key => self.list().navigate(key),
        }
        None
    }

    fn budget_bar(&self, width: usize) -> Line<'static> {
        let budget = self.request.budget.0;
        let figures = [look::number(self.tokens), format!(" of {} tokens ", look::number(budget))];
        // As wide as it can get, so that the bar does not jump.
        let label_width = look::number(budget).len();
        let room = width.saturating_sub(label_width + figures[1].len() + 2);
        let pinned: usize =
            self.included.items.iter().filter(|file| file.is_pinned).map(|file| file.tokens).sum();
        let (pinned, used) = (look::share(pinned, budget, room), look::share(self.tokens, budget, room));
        let is_short = self.included.items.iter().any(|file| file.trouble.is_some());
        let [tokens, rest] = figures;
        Line::from(vec![
            Span::raw(" "),
            Span::styled("█".repeat(pinned), if is_short { WARN } else { GOOD }),
            Span::styled("▓".repeat(used.saturating_sub(pinned)), ACCENT),
            Span::styled("░".repeat(room - used.max(pinned)), DIM),
            Span::styled(format!(" {tokens:>label_width$}"), BOLD),
            Span::styled(rest, DIM),
        ])
    }
}

fn save(request: Request) -> Action {
    let write = |name: String| {
        Action::write(move |workspace| {
            let path = template::save(workspace, &name, &request)?;
            Ok(format!("Saved {}. Use it with `ctx pack --template {name}`.", workspace.relative(&path)))
        })
    };
    Action::ask("Save as a template named", "", write)
}

fn row(file: &File, width: usize) -> [Line<'static>; 1] {
    let mark = match file {
        File { trouble: Some(_), .. } => Span::styled("!", WARN),
        File { is_pinned: true, .. } => Span::styled("◆", GOOD),
        File { is_partial: true, .. } => Span::styled("◐", ACCENT),
        _ if file.excerpts.is_empty() => Span::styled("○", DIM),
        _ => Span::styled("●", ACCENT),
    };
    let trouble = file.trouble.as_ref().map(|_| if file.excerpts.is_empty() { "left out " } else { "cut " });
    let tokens = Span::styled(format!("{}{}", trouble.unwrap_or(""), look::number(file.tokens)), DIM);
    [look::row(mark, &look::fit_path(&file.path, width.saturating_sub(tokens.width() + 3)), tokens, width)]
}

impl View for PackEditor {
    fn refresh(&mut self) {
        self.worktree = Worktree::default();
        self.pack();
    }

    fn update(&mut self) {
        if let Some(contents) = self.packing.finished() {
            let (mut included, mut suggested, tokens) = match contents {
                Ok(contents) => (Ok(contents.included), contents.suggested, contents.tokens),
                Err(error) => (Err(error), Vec::new(), 0),
            };
            // It may have been packed before the last removal.
            for files in included.iter_mut().chain([&mut suggested]).filter(|_| self.packing.is_busy()) {
                files.retain(|file| !edits::is_removed(&self.request, &file.path));
            }
            self.included.set(included, |a, b| a.path == b.path);
            self.suggested.set(Ok(suggested), |a, b| a.path == b.path);
            self.tokens = tokens;
            self.preview.expire();
        }
        if let Some(found) = self.finding.finished() {
            self.show_found(found);
        }
        let selected = self.list().selected().cloned();
        let subject = |file: &File| format!("{} {}", file.path, file.tokens);
        self.preview.follow(selected.as_ref(), subject, |file| self.worktree.page(file));
    }

    fn is_busy(&self) -> bool {
        self.packing.is_busy() || self.finding.is_busy() || self.preview.is_busy()
    }

    fn is_typing(&self) -> bool {
        matches!(self.focus, Focus::Task | Focus::Find)
    }

    fn handle(&mut self, event: &Event) -> Option<Action> {
        match self.focus {
            Focus::Task => self.handle_in_task(event),
            Focus::Find => self.handle_in_find(event),
            _ => return self.handle_in_list(plain(event)?),
        }
        None
    }

    fn written(&mut self, _has_failed: bool) {}

    fn keys(&self) -> Keys {
        let pin = match self.focus {
            Focus::Task => return vec![("enter", "done")],
            Focus::Find => return vec![("↑↓", "choose"), ("enter", "add"), ("esc", "cancel")],
            Focus::Suggested => "add",
            Focus::Included if self.included.selected().is_some_and(|file| file.is_pinned) => "unpin",
            Focus::Included => "pin",
        };
        vec![
            ("←→", "list"),
            ("a", pin),
            ("x", "remove"),
            ("/", "find"),
            ("u", "undo"),
            ("s", "save"),
            ("p", "print"),
            ("enter", "read"),
        ]
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let [field, bar, rest] = area.layout(&Layout::vertical([
            Constraint::Length(3),
            Constraint::Length(1),
            Constraint::Fill(1),
        ]));
        if self.focus == Focus::Find {
            let hint = if self.wanted.text().is_empty() { "Part of a path, or a symbol's name" } else { "" };
            self.wanted.draw(frame, field, look::panel("Find a file", true), hint, true);
        } else {
            let is_editing = self.focus == Focus::Task;
            let hint = if self.task.text().is_empty() && self.request.task.is_none() {
                "None, so this is what changed lately"
            } else {
                ""
            };
            let mut block = look::panel("Task", is_editing);
            if !is_editing {
                block = block.title(look::hint(("t", "edit")).right_aligned());
                block = block.title_bottom(look::hint(("b + -", "budget")).right_aligned());
            }
            self.task.draw(frame, field, block, hint, is_editing);
        }
        frame.render_widget(self.budget_bar(usize::from(bar.width)), bar);

        let [lists, preview] = look::beside(rest);
        let [included, others] = match lists.width == rest.width {
            true => lists.layout(&Layout::horizontal([Constraint::Fill(1); 2])),
            false => lists.layout(&Layout::vertical([Constraint::Fill(3), Constraint::Fill(2)])),
        };
        let empty = "Nothing yet. Press t to describe the task, or / to find a file.";
        self.included.draw(frame, included, ("Included", self.focus == Focus::Included), empty, row);
        match self.focus {
            Focus::Find => self.found.draw(frame, others, ("Found", true), "No path or symbol matches.", row),
            focus => self.suggested.draw(
                frame,
                others,
                ("Suggested", focus == Focus::Suggested),
                "No other file seems related.",
                row,
            ),
        }
        self.preview.draw(frame, preview, "");
    }
}
