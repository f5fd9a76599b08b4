//! Finds the names that an error message suggests.

/// The few candidates that `wanted` is most likely a misspelling of, best first.
pub fn nearest(wanted: &str, candidates: impl Iterator<Item = String>) -> Vec<String> {
    const SUGGESTIONS: usize = 3;
    const LEAST_SIMILARITY: f64 = 0.7;

    let wanted = wanted.to_lowercase();
    let mut scored: Vec<(f64, String)> = candidates
        .map(|candidate| (strsim::jaro_winkler(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(similarity, _)| *similarity >= LEAST_SIMILARITY)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    scored.into_iter().take(SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}
