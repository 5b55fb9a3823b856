//! Fits output into a limit, most important pieces first.

/// What is left of a limit, in whatever unit the caller counts: characters or tokens.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    left: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { left: limit }
    }

    pub fn left(self) -> usize {
        self.left
    }

    /// Spends `cost` if it fits.
    pub fn take(&mut self, cost: usize) -> bool {
        self.left.checked_sub(cost).map(|left| self.left = left).is_some()
    }
}

/// Lines under a heading. The heading is shown, and paid for, only with a line.
#[derive(Debug, Default)]
pub struct Section {
    pub heading: String,
    /// Each line with its rank; low ranks are kept first.
    pub lines: Vec<(u32, String)>,
}

impl Section {
    pub fn new(heading: impl Into<String>, lines: impl IntoIterator<Item = (u32, String)>) -> Self {
        Self { heading: heading.into(), lines: lines.into_iter().collect() }
    }
}

/// The best-ranked lines that fit `limit` by `measure`, in their given order.
pub fn fit(sections: &[Section], limit: usize, measure: impl Fn(&str) -> usize) -> String {
    let mut kept = fit_each(sections, limit, measure);
    kept.retain(|section| !section.is_empty());
    kept.join("\n")
}

/// The same, as one text for each section.
pub fn fit_each(sections: &[Section], limit: usize, measure: impl Fn(&str) -> usize) -> Vec<String> {
    let mut order = Vec::new();
    for (s, section) in sections.iter().enumerate() {
        order.extend(section.lines.iter().enumerate().map(|(l, (rank, _))| (*rank, s, l)));
    }
    order.sort_unstable();
    let cost = |line: &str| if line.is_empty() { 0 } else { measure(line) + 1 };
    let mut budget = Budget::new(limit);
    let mut kept = vec![Vec::new(); sections.len()];
    for (_, s, l) in order {
        let heading = if kept[s].is_empty() { cost(&sections[s].heading) } else { 0 };
        if budget.take(heading + cost(&sections[s].lines[l].1)) {
            kept[s].push(l);
        }
    }
    let text = |(section, mut kept): (&Section, Vec<usize>)| {
        kept.sort_unstable();
        let heading = (!kept.is_empty()).then_some(section.heading.as_str());
        let lines = heading.into_iter().chain(kept.into_iter().map(|l| section.lines[l].1.as_str()));
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    };
    sections.iter().zip(kept).map(text).collect()
}

/// A cautious token count that needs no vocabulary, for hooks.
pub fn estimate_tokens(text: &str) -> usize {
    let tenths = text.chars().map(|c| match c {
        'a'..='z' | ' ' => 2,
        'A'..='Z' => 5,
        c if c.is_ascii() => 8,
        c => 5 * c.len_utf8(),
    });
    tenths.sum::<usize>().div_ceil(10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_best_lines_in_their_order_and_drops_empty_sections() {
        let sections = [
            Section::new("A", [(2, "second".to_owned()), (1, "first".to_owned())]),
            Section::new("B", [(3, "never fits".to_owned())]),
        ];
        assert_eq!(fit(&sections, 20, str::len), "A\nsecond\nfirst");
        assert_eq!(fit(&sections, 10, str::len), "A\nfirst");
    }
}
