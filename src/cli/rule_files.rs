//! Reads the rules that a flag names: a file, or a folder's `.rules` files.

use std::path::PathBuf;

use miette::{Report, Result, bail};

use super::files;
use crate::optimize::RuleSet;
use crate::threads;

/// The shipped rules, followed by those in `paths`.
pub fn load(paths: &[PathBuf]) -> Result<RuleSet> {
    threads::with_deep_stack(|| {
        let mut rules = RuleSet::default();
        for path in paths {
            let files =
                if path.is_dir() { files::with_extension(path, "rules")? } else { vec![path.clone()] };
            if files.is_empty() {
                bail!(help = "rule files end in .rules", "{} holds no rule file", path.display());
            }
            for file in files {
                let text = files::read_text(&file)?;
                rules
                    .add(&text)
                    .map_err(|error| Report::new(*error.in_file(&file.to_string_lossy(), &text)))?;
            }
        }
        Ok(rules)
    })
}
