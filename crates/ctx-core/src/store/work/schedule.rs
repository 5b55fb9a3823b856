//! Due dates and recurrence, in the user's own days.

use anyhow::{Context, Result};
use chrono::{Datelike, Days, Local, Months, NaiveDate, Weekday};

use crate::Env;
use crate::store::note;

pub fn today(env: &Env) -> NaiveDate {
    env.now().with_timezone(&Local).date_naive()
}

/// A date, `today`, `tomorrow`, a day of the week, or a span such as `3d` or `in 2 weeks`.
pub fn parse_day(text: &str, today: NaiveDate) -> Result<NaiveDate> {
    let words = text.trim().to_lowercase();
    let day = match words.trim_start_matches("next ").trim_start_matches("in ").trim_start_matches('+') {
        "today" => Some(today),
        "tomorrow" => today.succ_opt(),
        words => note::parse_date(text)
            .map(|time| time.date_naive())
            .or_else(|| Every::parse(words).ok()?.after(today, today)),
    };
    day.with_context(|| {
        format!("cannot tell which day `{text}` is; use a date such as 2027-03-04, tomorrow, friday or 2w")
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Every {
    Days(u32),
    Months(u32),
    On(Weekday),
    Weekday,
}

impl Every {
    pub fn parse(text: &str) -> Result<Self> {
        let words = text.trim().to_lowercase();
        let words = words.trim_start_matches("every ");
        let unit = words.trim_start_matches(|c: char| c.is_ascii_digit());
        let count = match &words[..words.len() - unit.len()] {
            "" => Some(1),
            digits => digits.parse().ok().filter(|count| (1..=1000).contains(count)),
        };
        let every = count.and_then(|count| match unit.trim().trim_end_matches('s') {
            "d" | "day" | "daily" => Some(Self::Days(count)),
            "w" | "week" | "weekly" => Some(Self::Days(7 * count)),
            "m" | "month" | "monthly" => Some(Self::Months(count)),
            "quarter" | "quarterly" => Some(Self::Months(3 * count)),
            "y" | "year" | "yearly" => Some(Self::Months(12 * count)),
            "weekday" if count == 1 => Some(Self::Weekday),
            day => day.parse().ok().filter(|_| count == 1).map(Self::On),
        });
        every.with_context(|| {
            format!("cannot tell how often `{text}` is; use day, weekday, week, monday, month, year or 2w")
        })
    }

    /// The first time that it falls due, from today on.
    pub fn first(self, today: NaiveDate) -> Option<NaiveDate> {
        self.after(today, today.pred_opt()?)
    }

    /// The first turn after `day`. Counting from `start` brings the 31st back after a shorter month.
    pub fn after(self, start: NaiveDate, day: NaiveDate) -> Option<NaiveDate> {
        let mut later = day.iter_days().skip(1);
        match self {
            Self::On(weekday) => later.find(|day| day.weekday() == weekday),
            Self::Weekday => later.find(|day| day.weekday().number_from_monday() <= 5),
            Self::Days(days) => (0..)
                .map_while(|turn| start.checked_add_days(Days::new(turn * u64::from(days))))
                .find(|turn| *turn > day),
            Self::Months(months) => (0..)
                .map_while(|turn| start.checked_add_months(Months::new(turn * months)))
                .find(|turn| *turn > day),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(text: &str) -> NaiveDate {
        text.parse().unwrap()
    }

    #[test]
    fn days_are_understood_as_people_say_them() {
        let friday = day("2027-01-01");
        let cases = [
            ("Tomorrow", "01-02"),
            ("friday", "01-08"),
            ("next mon", "01-04"),
            ("+3d", "01-04"),
            ("in 2 weeks", "01-15"),
            ("March 4, 2027", "03-04"),
        ];
        for (text, expected) in cases {
            assert_eq!(parse_day(text, friday).unwrap(), day(&format!("2027-{expected}")), "{text}");
        }
        for unclear in ["03/04/2027", "soon", "0d", "2027-02-30", ""] {
            assert!(parse_day(unclear, friday).is_err(), "{unclear}");
        }
    }

    #[test]
    fn recurrence_keeps_its_rhythm() {
        let next = |every, start, after| Every::parse(every).unwrap().after(day(start), day(after)).unwrap();
        assert_eq!(next("monthly", "2027-01-31", "2027-02-28"), day("2027-03-31"));
        assert_eq!(next("2 weeks", "2027-01-01", "2027-02-01"), day("2027-02-12"));
        assert_eq!(next("weekdays", "2027-01-01", "2027-01-01"), day("2027-01-04"));
    }
}
