//! Draws one incident under three guards, as an SVG.

use crate::episode::{Episode, Family};
use crate::play::{End, Guard, play};
use crate::{driver::Driver, guards};
use std::{collections::HashMap, fmt};

const SECONDS: usize = 110;
const INCIDENTS: [(f64, f64, &str); 2] =
    [(10.0, 10.6, "a 0.6 s restart"), (55.0, 75.0, "a 20 s outage")];
const ROWS: [(&str, &str); 3] = [
    ("no breaker", "No breaker"),
    ("3 in a row, 30 s", "threshold = 3, open_for = \"30s\""),
    ("no options", "No options"),
];
const KINDS: [(&str, &str); 3] =
    [("served", "#2f9e58"), ("failed", "#d6372f"), ("refused", "#b9c0cb")];

/// These are in pixels.
const LEFT: f64 = 16.0;
const TOP: f64 = 30.0;
const SECOND: f64 = 7.0;
const BAR: f64 = 56.0;
const ROW: f64 = 92.0;

/// Counts each second's calls, by their index in [`KINDS`].
struct Recorder {
    driver: Driver,
    second_of: HashMap<u64, usize>,
    seconds: [[u32; 3]; SECONDS],
}

impl Guard for Recorder {
    fn admit(&mut self, call: u64, now: f64) -> bool {
        let is_admitted = self.driver.admit(call, now);
        match is_admitted {
            true => _ = self.second_of.insert(call, now as usize),
            false => self.seconds[now as usize][2] += 1,
        }
        is_admitted
    }

    fn finish(&mut self, call: u64, now: f64, end: End) {
        self.driver.finish(call, now, end);
        self.seconds[self.second_of[&call]][usize::from(end != End::Success)] += 1;
    }
}

fn record(guard: &str) -> [[u32; 3]; SECONDS] {
    let episode = Episode {
        rate: 100.0,
        latency: 0.02,
        usual_errors: 0.01,
        incidents: INCIDENTS.map(|(from, to, _)| (from, to)).into(),
        end: SECONDS as f64,
        ..Episode::draw(Family::Dead, 0)
    };
    let (_, make) = guards::ALL.iter().find(|(name, _)| *name == guard).expect("a known guard");
    let mut recorder =
        Recorder { driver: make(), second_of: HashMap::new(), seconds: [[0; 3]; SECONDS] };
    play(&episode, Some(&mut recorder));
    recorder.seconds
}

pub struct Picture;

impl fmt::Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = (2.0 * LEFT + SECOND * SECONDS as f64, TOP + 3.0 * ROW + 26.0);
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">"#
        )?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        for (from, to, label) in INCIDENTS {
            let (x, width) = (LEFT + from * SECOND, (to - from) * SECOND);
            writeln!(
                f,
                r#"<rect x="{x}" y="22" width="{width:.1}" height="4"/><text x="{x}" y="17">{label}</text>"#
            )?;
        }
        for (row, (guard, title)) in ROWS.into_iter().enumerate() {
            draw_row(f, TOP + ROW * row as f64, title, &record(guard))?;
        }
        for second in (0..SECONDS).step_by(20) {
            writeln!(
                f,
                r#"<text x="{}" y="{}" fill="dimgray">{second} s</text>"#,
                LEFT + second as f64 * SECOND,
                height - 14.0
            )?;
        }
        writeln!(f, "</svg>")
    }
}

/// Each second is a bar, split by the share of each kind.
fn draw_row(
    f: &mut fmt::Formatter<'_>,
    top: f64,
    title: &str,
    seconds: &[[u32; 3]],
) -> fmt::Result {
    writeln!(f, r#"<text x="{LEFT}" y="{}" font-weight="bold">{title}</text>"#, top + 20.0)?;
    for (kind, (word, colour)) in KINDS.into_iter().enumerate() {
        let (x, total) =
            (430.0 + 125.0 * kind as f64, seconds.iter().map(|it| it[kind]).sum::<u32>());
        writeln!(
            f,
            r#"<rect x="{x}" y="{}" width="10" height="10" fill="{colour}"/>"#,
            top + 10.0
        )?;
        write!(
            f,
            r#"<text x="{}" y="{}">{total} {word}</text><path fill="{colour}" d=""#,
            x + 15.0,
            top + 20.0
        )?;
        for (second, counts) in seconds.iter().enumerate().filter(|(_, counts)| counts[kind] > 0) {
            let pixels = |calls: &[u32]| {
                BAR * f64::from(calls.iter().sum::<u32>()) / f64::from(counts.iter().sum::<u32>())
            };
            let (x, y) =
                (LEFT + second as f64 * SECOND, top + 28.0 + BAR - pixels(&counts[..kind]));
            write!(f, "M{x} {y:.1}h{SECOND}v-{:.1}h-{SECOND}z", pixels(&counts[kind..=kind]))?;
        }
        writeln!(f, r#""/>"#)?;
    }
    Ok(())
}
