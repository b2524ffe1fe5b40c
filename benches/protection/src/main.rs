//! Scores breakers' decisions over random incidents, on a virtual clock.
//!
//! A mistake is a good call lost or a bad call sent, beyond those of an ideal guard that knows the
//! provider's state. A score is the geometric mean over episodes of ten plus the mistakes, so that
//! quiet and busy services count alike. Ten is perfect.
//!
//! `protection [CONDITION [OPTIONS]...]` prints a row for every guard, or else for each set of
//! options, such as `''` or `'threshold = 5'`. `protection picture` draws the README's picture.
//!
//! `protection callers [FAMILY [SEED]]` prints the harm that is done where callers react: its mean, and
//! in brackets its worst. `EVENTS=1` adds the breaker's events. `other-callers` plays further families.
//!
//! `protection retries [CALLS_A_SECOND]` sets our retries beside backon's.

mod callers;
mod clock;
mod conditions;
mod dice;
mod driver;
mod episode;
mod guards;
mod picture;
mod play;
mod retrying;

use callers::{GUARDS, families::FAMILIES, families::Family, families::OTHER_FAMILIES};
use conditions::CONDITIONS;
use driver::Driver;
use episode::{Episode, FAULTS, OVERLOADS};
use play::{Tally, play};
use std::ops::Range;

const EPISODES: u64 = 32;
const CALLERS_EPISODES: u64 = 24;
/// The second score counts a bad call this many times, for those to whom waiting costs more.
const HEAVY: f64 = 5.0;

fn main() -> Result<(), String> {
    let mut arguments = std::env::args().skip(1);
    let wanted = arguments.next().unwrap_or_else(|| "standard".into());
    if wanted == "retries" {
        let rate = arguments.next().map_or(Ok(100.0), |it| it.parse::<f64>());
        return rate.map(retrying::print).map_err(|error| error.to_string());
    }
    if wanted == "picture" {
        print!("{}", picture::Picture);
        return Ok(());
    }
    if let Some(families) = [("callers", &FAMILIES[..]), ("other-callers", &OTHER_FAMILIES)]
        .iter()
        .find(|it| it.0 == wanted)
    {
        let (name, seed) = (arguments.next().unwrap_or_default(), arguments.next());
        let seed = seed.map(|it| it.parse::<u64>()).transpose().map_err(|it| it.to_string())?;
        print_harm(families.1, &name, seed.map_or(0..CALLERS_EPISODES, |seed| seed..seed + 1));
        return Ok(());
    }
    let names = CONDITIONS.map(|(name, _)| name);
    let (_, draw) = CONDITIONS
        .into_iter()
        .find(|(name, _)| *name == wanted)
        .ok_or_else(|| format!("the conditions are {}", names.join(", ")))?;

    let families = || FAULTS.into_iter().chain(OVERLOADS);
    let with_ideal = |episode: Episode| (play(&episode, None), episode);
    let episodes = |family| (0..EPISODES).map(|seed| with_ideal(draw(family, seed))).collect();
    let field: Vec<Vec<_>> = families().map(episodes).collect();

    let head: String = families().map(|family| format!(" {family:?} |")).collect();
    println!("| Guard | Faults | Second score | Overloads |{head}");
    println!("|{}", "---|".repeat(4 + field.len()));
    if arguments.len() == 0 {
        guards::ALL.iter().for_each(|(name, guard)| print_row(name, &field, guard));
    }
    arguments
        .for_each(|options| print_row(&format!("[{options}]"), &field, || guards::ours(&options)));
    Ok(())
}

fn print_row(name: &str, field: &[Vec<(Tally, Episode)>], guard: impl Fn() -> Driver) {
    let score_family = |episodes: &Vec<(Tally, Episode)>| {
        let played = episodes.iter().map(|(ideal, it)| (play(it, Some(&mut guard())), *ideal));
        let played: Vec<_> = played.collect();
        [1.0, HEAVY].map(|weight| {
            mean(played.iter().map(|(got, ideal)| 10.0 + got.mistakes(*ideal, weight)))
        })
    };
    let scores: Vec<_> = field.iter().map(score_family).collect();
    let (faults, overloads) = scores.split_at(FAULTS.len());
    let [first, second] = [0, 1].map(|which| mean(faults.iter().map(|it| it[which])));
    let overloads = mean(overloads.iter().map(|it| it[0]));
    let cells: String = scores.iter().map(|it| format!(" {:.1} |", it[0])).collect();
    println!("| {name} | {first:.1} | {second:.1} | {overloads:.0} |{cells}");
}

fn print_harm(families: &[Family], name: &str, seeds: Range<u64>) {
    let (peer_names, peers): (Vec<_>, Vec<_>) =
        guards::ALL.iter().filter(|it| guards::PEERS.contains(&it.0)).copied().unzip();
    let names: Vec<_> = GUARDS.iter().map(|it| it.0).chain(peer_names).collect();
    println!("| Harm in % | {} |\n|{}", names.join(" | "), "---|".repeat(1 + names.len()));
    let families: Vec<_> = families.iter().filter(|family| family.name.contains(name)).collect();
    let mut means = vec![0.0; names.len()];
    for family in &families {
        let harms: Vec<_> = seeds.clone().map(|seed| callers::harm(family, seed, &peers)).collect();
        print!("| {} |", family.name);
        for (guard, of_all) in means.iter_mut().enumerate() {
            let harms = harms.iter().map(|it| it[guard]);
            let mean = harms.clone().sum::<f64>() / harms.len() as f64;
            *of_all += mean / families.len() as f64;
            print!(" {mean:.1} ({:.0}) |", harms.fold(0.0, f64::max));
        }
        println!();
    }
    println!("| mean |{}", means.iter().map(|it| format!(" {it:.1} |")).collect::<String>());
}

fn mean(scores: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = scores.len() as f64;
    (scores.map(f64::ln).sum::<f64>() / count).exp()
}
