//! What the editor's keys do to a request.

use ctx_core::view::pack::{Pin, Request, Size};

const NAMED_BUDGETS: [Size; 3] = [Size::QUICK, Size::STANDARD, Size::DEEP];
const BUDGET_STEP: usize = 500;

/// Pins the whole file.
pub fn add(request: &mut Request, path: &str) {
    unpin(request, path);
    request.exclude.retain(|glob| *glob != only(path));
    request.files.push(Pin { path: path.to_owned(), lines: None });
}

/// Leaves it to the ranking how much of the file is packed.
pub fn unpin(request: &mut Request, path: &str) {
    request.files.retain(|pin| pin.path != path);
}

/// Keeps the file out, or the ranking would bring it straight back.
pub fn remove(request: &mut Request, path: &str) {
    unpin(request, path);
    if !is_removed(request, path) {
        request.exclude.push(only(path));
    }
}

pub fn is_removed(request: &Request, path: &str) -> bool {
    request.exclude.contains(&only(path))
}

/// The glob that matches this path and no other, even one such as `app/[id]/page.tsx`.
fn only(path: &str) -> String {
    format!("/{}", ctx_code::index::literal_glob(path))
}

pub fn next_named_budget(request: &mut Request) {
    request.budget = NAMED_BUDGETS.into_iter().find(|size| size.0 > request.budget.0).unwrap_or(Size::QUICK);
}

pub fn raise_budget(request: &mut Request) {
    request.budget.0 += BUDGET_STEP;
}

pub fn lower_budget(request: &mut Request) {
    if request.budget.0 >= BUDGET_STEP + Size::LEAST.0 {
        request.budget.0 -= BUDGET_STEP;
    }
}
