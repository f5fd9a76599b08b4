//! The built-in FFI of the core packages: one Lua file per PureScript module, embedded in the compiler.
//!
//! The files have the shape of a project's own FFI and go through the same parser and lifter. Code that
//! several of them need lives in `shared/`:
//!
//! ```lua
//! local concat = moonegg.import("array").concat
//!
//! return { concatArray = function(xs) return function(ys) return concat(xs, ys) end end }
//! ```

#[cfg(test)]
mod tests;

type Sources = &'static [(&'static str, &'static str)];

macro_rules! embed {
    ($folder:literal; $($name:literal,)*) => {
        &[$(($name, include_str!(concat!($folder, $name, ".lua"))),)*]
    };
}

/// The release of arrays that uncurried its foreign imports, and kept some of their names.
const UNCURRIED_ARRAYS: [u32; 3] = [7, 2, 1];

/// The source of the built-in FFI of a PureScript module, such as `Data.Array`, for its current release.
pub fn module(name: &str) -> Option<&'static str> {
    find(MODULES, name)
}

/// Like [`module`], for the release that spago keeps in the folder `package`, such as `arrays-7.1.0` or
/// `v7.1.0`.
pub fn module_in(package: &str, name: &str) -> Option<&'static str> {
    let is_curried = version(package).is_some_and(|version| version < UNCURRIED_ARRAYS);
    find(CURRIED, name).filter(|_| is_curried).or_else(|| module(name))
}

/// The names of the modules that have a built-in FFI.
pub fn modules() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|(name, _)| *name)
}

/// The source of the file that `moonegg.import(name)` reaches: one in `shared/`, or a module's own, which is
/// spelt as in `data_array`.
pub fn shared(name: &str) -> Option<&'static str> {
    let is_named = |module: &str| module.replace('.', "_").eq_ignore_ascii_case(name);
    find(SHARED, name).or_else(|| MODULES.iter().find(|(module, _)| is_named(module)).map(|entry| entry.1))
}

fn version(package: &str) -> Option<[u32; 3]> {
    let numbers = package.rsplit(['-', 'v']).next()?.split('.').map(|number| number.parse().ok());
    numbers.collect::<Option<Vec<u32>>>()?.try_into().ok()
}

fn find(sources: Sources, name: &str) -> Option<&'static str> {
    sources.iter().find(|(candidate, _)| *candidate == name).map(|(_, source)| *source)
}

const MODULES: Sources = embed!["";
    "Control.Apply",
    "Control.Bind",
    "Control.Extend",
    "Control.Monad.ST.Internal",
    "Control.Monad.ST.Uncurried",
    "Data.Array",
    "Data.Array.NonEmpty.Internal",
    "Data.Array.ST",
    "Data.Array.ST.Partial",
    "Data.Bounded",
    "Data.Enum",
    "Data.Eq",
    "Data.EuclideanRing",
    "Data.Foldable",
    "Data.Function.Uncurried",
    "Data.Functor",
    "Data.FunctorWithIndex",
    "Data.HeytingAlgebra",
    "Data.Int",
    "Data.Int.Bits",
    "Data.Lazy",
    "Data.Nullable",
    "Data.Number",
    "Data.Number.Format",
    "Data.Ord",
    "Data.Reflectable",
    "Data.Ring",
    "Data.Semigroup",
    "Data.Semiring",
    "Data.Show",
    "Data.Show.Generic",
    "Data.String.CodePoints",
    "Data.String.CodeUnits",
    "Data.String.Common",
    "Data.String.Regex",
    "Data.String.Unsafe",
    "Data.Symbol",
    "Data.Traversable",
    "Data.Unfoldable",
    "Data.Unfoldable1",
    "Data.Unit",
    "Effect",
    "Effect.Console",
    "Effect.Exception",
    "Effect.Ref",
    "Effect.Uncurried",
    "Effect.Unsafe",
    "Foreign.Object",
    "Foreign.Object.ST",
    "Foreign.Object.ST.Unsafe",
    "Foreign.Object.Unsafe",
    "Partial",
    "Partial.Unsafe",
    "Record.Builder",
    "Record.Unsafe",
    "Record.Unsafe.Union",
    "Test.Assert",
    "Unsafe.Coerce",
];

const SHARED: Sources = embed!["shared/";
    "array",
    "case_data",
    "collate",
    "collation_data",
    "decimal",
    "property_data",
    "protect",
    "regex_match",
    "regex_parse",
    "regex_plan",
    "regex_set",
    "space",
    "substitute",
    "unicode",
    "units",
    "utf8",
];

const CURRIED: Sources = embed!["curried/";
    "Data.Array",
    "Data.Array.NonEmpty.Internal",
    "Data.Array.ST",
    "Data.Array.ST.Partial",
];
