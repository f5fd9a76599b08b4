//! Size against time, as an SVG picture and its key.
//!
//! A dot marks each measurement. Its number stands as near to it as it can without covering another.

use std::f64::consts::TAU;
use std::fmt::{self, Formatter};

use indexmap::IndexMap;

use super::axis::Axis;
use super::measure::Measurement;
use super::page::Escaped;

/// The edges of the plot, in pixels. The labels lie outside them.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 388.0;
const DOT_RADIUS: f64 = 3.5;
const NUMBER_RADIUS: f64 = 9.0;
/// The key names this many of the configurations that share a point.
const MAX_NAMES: usize = 4;

type Place = (f64, f64);

/// Configurations that give the same code share a point. Where nothing was timed, it plots the compiler's time.
pub fn plot(f: &mut Formatter<'_>, measurements: &[Measurement]) -> fmt::Result {
    let was_run = measurements.iter().any(|each| each.run_ms.is_some());
    let time = |each: &Measurement| if was_run { each.run_ms } else { Some(each.compile_ms) };
    let mut points: IndexMap<&str, (f64, Vec<&Measurement>)> = IndexMap::new();
    for (each, time) in measurements.iter().filter_map(|each| Some((each, time(each)?))) {
        points.entry(&each.lua).or_insert((time, Vec::new())).1.push(each);
    }
    let sizes = Axis::around(points.values().map(|point| point.1[0].bytes as f64));
    let times = Axis::around(points.values().map(|point| point.0));
    let dots: Vec<Place> =
        points.values().map(|(time, all)| (x(&sizes, all[0].bytes as f64), y(&times, *time))).collect();

    let (width, height, what) = (RIGHT + 36.0, BOTTOM + 40.0, if was_run { "run" } else { "compile" });
    writeln!(
        f,
        "<figure><svg viewBox='0 0 {width} {height}' role=img aria-label='Size against {what} time'>"
    )?;
    grid(f, &sizes, &times, what)?;
    let swept = |each: &Measurement| Some((each.swept?, dots[points.get_index_of(each.lua.as_str())?]));
    let mut sweep: Vec<(usize, Place)> = measurements.iter().filter_map(swept).collect();
    sweep.sort_by_key(|step| step.0);
    let path: Vec<String> = sweep.iter().map(|(_, (x, y))| format!("{x:.1},{y:.1}")).collect();
    writeln!(f, "<polyline class=sweep points='{}' />", path.join(" "))?;
    // In reverse, so that the baseline's dot lies on top.
    for (index, (number_x, number_y)) in number_places(&dots).into_iter().enumerate().rev() {
        let ((x, y), first) = (dots[index], points[index].1[0]);
        let class = match (first.output_changed, index) {
            (true, _) => " bad",
            (false, 0) => " baseline",
            _ => "",
        };
        write!(f, "<g class='point{class}'><title>{}</title>", Escaped(&first.configuration))?;
        write!(f, "<line x1={x:.1} y1={y:.1} x2={number_x:.1} y2={number_y:.1} />")?;
        write!(f, "<circle cx={x:.1} cy={y:.1} r={DOT_RADIUS} />")?;
        write!(f, "<circle cx={number_x:.1} cy={number_y:.1} r={NUMBER_RADIUS} />")?;
        writeln!(f, "<text x={number_x:.1} y={number_y:.1} dy=3.5>{}</text></g>", index + 1)?;
    }
    writeln!(f, "</svg><ol>")?;
    for (_, all) in points.values() {
        let names: Vec<&str> = all.iter().take(MAX_NAMES).map(|each| each.configuration.as_str()).collect();
        let others = if all.len() > MAX_NAMES {
            format!(", and {} more", all.len() - MAX_NAMES)
        } else {
            String::new()
        };
        writeln!(f, "<li>{}{others}", Escaped(&names.join(", ")))?;
    }
    writeln!(f, "</ol></figure>")
}

fn x(sizes: &Axis, bytes: f64) -> f64 {
    LEFT + sizes.fraction(bytes) * (RIGHT - LEFT)
}

fn y(times: &Axis, time: f64) -> f64 {
    BOTTOM - times.fraction(time) * (BOTTOM - TOP)
}

fn grid(f: &mut Formatter<'_>, sizes: &Axis, times: &Axis, what: &str) -> fmt::Result {
    for (bytes, label) in sizes.ticks().into_iter().filter(|tick| tick.0.fract() == 0.0) {
        write!(f, "<line x1={0:.1} x2={0:.1} y1={TOP} y2={BOTTOM} />", x(sizes, bytes))?;
        writeln!(f, "<text x={:.1} y={} text-anchor=middle>{label}</text>", x(sizes, bytes), BOTTOM + 16.0)?;
    }
    for (time, label) in times.ticks() {
        write!(f, "<line y1={0:.1} y2={0:.1} x1={LEFT} x2={RIGHT} />", y(times, time))?;
        writeln!(f, "<text x={} y={:.1} dy=4 text-anchor=end>{label}</text>", LEFT - 6.0, y(times, time))?;
    }
    let scale = |axis: &Axis| if axis.is_logarithmic { ", logarithmic" } else { "" };
    writeln!(f, "<text x={RIGHT} y={} text-anchor=end>size in bytes{}</text>", BOTTOM + 34.0, scale(sizes))?;
    writeln!(f, "<text x=0 y=12>{what} time in ms{}</text>", scale(times))
}

/// For each dot, the first free place on ever wider rings round it.
fn number_places(dots: &[Place]) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    for &(x, y) in dots {
        let mut candidates = (2..80).flat_map(|ring| {
            let (distance, count) = (f64::from(ring) * NUMBER_RADIUS, 6 * ring);
            let angles = (0..count).map(move |step| TAU * (f64::from(step) / f64::from(count) - 0.125));
            angles.map(move |angle| (x + distance * angle.cos(), y + distance * angle.sin()))
        });
        let is_free = |&(x, y): &Place| {
            let clear_of = |others: &[Place], radius: f64| {
                others.iter().all(|other| (other.0 - x).hypot(other.1 - y) > NUMBER_RADIUS + radius + 2.0)
            };
            (LEFT + NUMBER_RADIUS..RIGHT).contains(&x)
                && (TOP..BOTTOM - NUMBER_RADIUS).contains(&y)
                && clear_of(dots, DOT_RADIUS)
                && clear_of(&places, NUMBER_RADIUS)
        };
        places.push(candidates.find(is_free).unwrap_or((x, y)));
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_of_a_crowd_in_a_corner_stay_apart() {
        let places = number_places(&[(LEFT + 20.0, BOTTOM - 20.0); 100]);
        for (index, a) in places.iter().enumerate() {
            assert!(places[..index].iter().all(|b| (a.0 - b.0).hypot(a.1 - b.1) > 2.0 * NUMBER_RADIUS));
        }
    }
}
