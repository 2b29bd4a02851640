//! Time zones and opening hours. The zones' rules are built in, so a replay does not depend on the machine.

use jiff::civil::DateTime;
use jiff::tz::{TimeZone, TimeZoneDatabase};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Problem, Result, quoted};

const MINUTES_A_DAY: u16 = 24 * 60;
const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Takes a name such as `Europe/Paris`, or an offset such as `+01:00`.
pub fn time_zone(name: &str) -> Result<TimeZone> {
    let zones = TimeZoneDatabase::bundled();
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone_with(&zones, name.trim()).map_err(|_| {
        let known: Vec<_> = zones.available().map(|zone| zone.to_string()).collect();
        let city = known.iter().find(|zone| zone.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(name)));
        Problem::new(format!("there is no time zone {}", quoted(name)))
            .hint("write a name such as `Europe/Paris` or `America/New_York`")
            .suggest(city.map_or(name, String::as_str), &known)
    })
}

/// The date and time in a zone, at a Unix time. An empty name is UTC.
pub fn local_time(zone: &str, seconds: f64) -> DateTime {
    let zone = if zone.is_empty() { TimeZone::UTC } else { time_zone(zone).unwrap_or(TimeZone::UTC) };
    let (first, last) = (jiff::Timestamp::MIN.as_second(), jiff::Timestamp::MAX.as_second());
    zone.to_datetime(jiff::Timestamp::from_second((seconds.floor() as i64).clamp(first, last)).unwrap_or_default())
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Hours {
    /// Minutes after midnight.
    pub from: u16,
    pub to: u16,
    /// From Monday on.
    pub days: [bool; 7],
}

impl Hours {
    pub fn include(&self, time: DateTime) -> bool {
        let (minute, day) =
            (time.hour() as u16 * 60 + time.minute() as u16, time.weekday().to_monday_zero_offset() as usize);
        match self.from < self.to {
            true => self.days[day] && (self.from..self.to).contains(&minute),
            false => self.days[day] && minute >= self.from || self.days[(day + 6) % 7] && minute < self.to,
        }
    }

    /// Reads `9`, `09:30` or `24:00`.
    pub fn minute(written: &str) -> Result<u16> {
        let (hours, minutes) = written.trim().split_once(':').unwrap_or((written.trim(), "0"));
        let parts = hours.parse::<u8>().ok().zip(minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60));
        let minute = parts.map(|(hours, minutes)| u16::from(hours) * 60 + u16::from(minutes));
        minute.filter(|minute| *minute <= MINUTES_A_DAY).ok_or_else(|| {
            Problem::new(format!("{} is not a time of day", quoted(written))).hint("write it as `09:00` or `18:30`")
        })
    }

    /// Reads days and ranges of days, such as `mon, fri-sun`. A range may run over the end of the week.
    pub fn days(written: &str) -> Result<[bool; 7]> {
        let day = |name: &str| {
            DAYS.iter().position(|day| name.len() >= 2 && day.starts_with(name)).ok_or_else(|| {
                Problem::new(format!("{} is not a day", quoted(name))).hint("write days as `mon-fri` or `sat, sun`")
            })
        };
        let ranges = written.to_lowercase().split(['-', '–']).map(str::trim).collect::<Vec<_>>().join("-");
        let mut days = [false; 7];
        for range in ranges.split([',', ';', ' ']).filter(|range| !range.is_empty()) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (first, last) = (day(first)?, day(last)?);
            (0..=(last + 7 - first) % 7).for_each(|offset| days[(first + offset) % 7] = true);
        }
        Ok(days)
    }
}
