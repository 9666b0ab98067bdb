//! The rows on which starts are estimated and raced.

use crate::chain::{InitialLaw, TransitionLaw};
use crate::data::{Place, Span, count_rows};
use crate::model::Structure;

const STRETCHES: usize = 24;
/// A term must differ from its usual value in this many rows of a sample. Otherwise its slope would
/// stand in for the intercept there, and be wild on the other rows.
const TELLING_ROWS: usize = 30;
/// The rows that come with each that is added.
const SHORT_STRETCH: usize = 12;

/// About `rows` rows as evenly spaced stretches, and more where a covariate is rare. Short
/// sequences stay whole.
pub fn subsample(structure: &Structure, rows: usize) -> Vec<Span> {
    let (spans, total) = (&structure.sequences, count_rows(&structure.sequences));
    if total <= rows + rows / 2 {
        return spans.clone();
    }
    let (mut passed, mut taken) = (0, 0);
    let due = |piece: &Span| {
        let due = taken as f64 / rows as f64 <= passed as f64 / total as f64;
        passed += piece.len;
        taken += if due { piece.len } else { 0 };
        due
    };
    let pieces = || spans.iter().flat_map(|span| span.cut(rows / STRETCHES));
    let even: Vec<Span> = pieces().filter(due).collect();
    let mut added: Vec<Span> = Vec::new();
    for place in rare_places(structure, &even) {
        let piece = piece_at(spans[place.sequence], rows / STRETCHES, place.row);
        if even.binary_search_by_key(&piece.row, |own| own.row).is_err() {
            added.push(piece_at(piece, SHORT_STRETCH, place.row));
        }
    }
    let mut sample = [even, added].concat();
    sample.sort_by_key(|span| span.row);
    sample.dedup();
    sample
}

/// The piece that holds `row`, when `span` is cut into pieces of `len`.
fn piece_at(span: Span, len: usize, row: usize) -> Span {
    let offset = (row - span.row) / len * len;
    span.part(offset, len.min(span.len - offset))
}

/// For each term that hardly varies in `sample`, some places at which it does.
fn rare_places(structure: &Structure, sample: &[Span]) -> Vec<Place> {
    let all = &structure.sequences;
    let mut designs: Vec<_> = structure.emissions.iter().filter_map(|e| e.design()).collect();
    if let TransitionLaw::Logit(logit) = &structure.transition {
        designs.push(&logit.design);
    }
    let mut found = Vec::new();
    for column in designs.iter().flat_map(|design| design.columns()) {
        let [sample, all] = [sample, all].map(|spans| spans.iter().flat_map(|span| span.places()));
        found.extend(unusual(sample, all, |place| column.number(place)));
    }
    if let InitialLaw::Logit(logit) = &structure.initial {
        for column in logit.design.columns() {
            let firsts =
                |span: &Span| span.places().next().filter(|p| p.row == all[p.sequence].row);
            let [sample, all] = [sample, all].map(|spans| spans.iter().filter_map(firsts));
            let value = |place: Place| column.number(Place { sequence: 0, row: place.sequence });
            found.extend(unusual(sample, all, value));
        }
    }
    found
}

/// Evenly spaced places of `all` whose value is not the usual one, if `sample` has too few.
fn unusual(
    sample: impl Iterator<Item = Place>,
    all: impl Iterator<Item = Place>,
    value: impl Fn(Place) -> f64,
) -> Vec<Place> {
    let mut values: Vec<f64> = sample.map(&value).collect();
    let middle = values.len() / 2;
    let usual = *values.select_nth_unstable_by(middle, f64::total_cmp).1;
    if values.iter().filter(|&&x| x != usual).count() >= TELLING_ROWS {
        return Vec::new();
    }
    // Every second one goes whenever there are too many, so that memory stays small.
    let (mut kept, mut stride) = (Vec::new(), 1);
    for (count, place) in all.filter(|&place| value(place) != usual).enumerate() {
        if count % stride == 0 {
            kept.push(place);
        }
        if kept.len() == 2 * TELLING_ROWS {
            (kept, stride) = (kept.into_iter().step_by(2).collect(), 2 * stride);
        }
    }
    kept
}
