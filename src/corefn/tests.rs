use super::fixture::{LINE, alternative, case, int, lambda, literal, literal_binder, module, record, var};
use super::*;
use crate::ir::{self, Number};
use crate::threads::with_deep_stack;

/// Decodes the module, and gives the scalar that its first declaration is, if it is one.
fn first_scalar(text: String) -> Result<Option<ir::Literal>, Error> {
    let module = Module::parse(Path::new("corefn.json"), text)?;
    Ok(match module.expression(&module.declarations[0])? {
        Expr::Literal(Literal::Scalar(scalar)) => Some(*scalar),
        _ => None,
    })
}

fn scalar(expression: String) -> ir::Literal {
    first_scalar(module(&[], &[("x", expression)])).unwrap().unwrap()
}

#[test]
fn strings_come_as_text_or_as_code_units() {
    let string = |bytes: &[u8]| ir::Literal::String(Text::new(bytes));
    assert_eq!(scalar(literal("String", r#""a\u001b😀""#)), string("a\x1b😀".as_bytes()));
    assert_eq!(scalar(literal("String", "[55357,56832,56337]")), string(b"\xf0\x9f\x98\x80\xed\xb0\x91"));
}

#[test]
fn a_surrogate_char_is_recovered_from_the_source_or_refused() {
    let root = tempfile::tempdir().unwrap();
    let (file, source) = (root.path().join("corefn.json"), root.path().join("src/Main.purs"));
    // Every node of the fixture spans the first eight columns of its line.
    let replaced = "\"\u{fffd}\"";
    let pattern = alternative(&[literal_binder("Char", replaced)], None, int(1));
    let declarations = [("x", literal("Char", replaced)), ("y", case(&[var("c")], &[pattern]))];
    std::fs::write(&file, module(&[], &declarations)).unwrap();
    let decoded = || -> Result<[ir::Literal; 2], Error> {
        let module = Module::read(&file, root.path())?;
        let Expr::Literal(Literal::Scalar(value)) = module.expression(&module.declarations[0])? else {
            panic!()
        };
        let Expr::Case(case) = module.expression(&module.declarations[1])? else { panic!() };
        let Binder::Literal(Literal::Scalar(pattern)) = case.alternatives[0].binders[0] else { panic!() };
        Ok([*value, pattern])
    };
    assert!(matches!(decoded(), Err(Error::LostCharacter { line: LINE, column: 1, .. })));

    std::fs::create_dir(root.path().join("src")).unwrap();
    let written_as = |literal: &str| {
        std::fs::write(&source, "\r\n".repeat(LINE as usize - 1) + literal + " -- é").unwrap();
        decoded()
    };
    let both = |bytes: &[u8]| [ir::Literal::String(Text::new(bytes)); 2];
    assert_eq!(written_as(r"'\xD800'").unwrap(), both(b"\xed\xa0\x80"));
    assert_eq!(written_as(r"'\xdfff'").unwrap(), both(b"\xed\xbf\xbf"));
    assert_eq!(written_as(r"'\xFFFD'").unwrap(), both("\u{fffd}".as_bytes()));
    assert!(written_as(r"'\x0041'").is_err(), "the source has changed since");
}

#[test]
fn a_number_without_a_point_stays_a_number() {
    assert_eq!(scalar(literal("Number", 3)), ir::Literal::Number(Number::new(3.0)));
    assert_eq!(scalar(literal("Number", r#""+inf""#)), ir::Literal::Number(Number::new(f64::INFINITY)));
}

#[test]
fn the_order_of_keys_does_not_matter() {
    let expression = r#"{"value":{"value":5,"literalType":"IntLiteral"},"type":"Literal"}"#;
    assert_eq!(scalar(expression.into()), ir::Literal::Int(5));
}

#[test]
fn a_byte_order_mark_and_line_ends_are_ignored() {
    let text = format!("\u{feff}{}\r\n", module(&[], &[("x", int(1))]));
    assert_eq!(first_scalar(text).unwrap(), Some(ir::Literal::Int(1)));
}

#[test]
fn every_prefix_is_reported_as_truncated() {
    let text = module(&["c"], &[("x", lambda("y", record(&[("z", var("A.b"))])))]);
    for end in 0..text.len() {
        let error = first_scalar(text[..end].into()).unwrap_err();
        assert!(matches!(error, Error::Truncated { .. }), "{error}");
    }
}

#[test]
fn an_error_in_a_declaration_has_its_position_in_the_file() {
    let text = module(&[], &[("x", r#"{"type":"Lateral"}"#.into())]);
    let column = text.find("Lateral").unwrap() + "Lateral\"".len();
    let error = first_scalar(format!("\n{text}")).unwrap_err().to_string();
    assert!(error.starts_with(&format!("corefn.json:2:{column}: ")) && error.contains("Lateral"), "{error}");
}

#[test]
fn another_version_is_refused_whether_or_not_it_decodes() {
    let decodable = module(&[], &[("x", int(1))]).replace("0.15.15", "0.14.9");
    for text in [decodable, r#"{"decls":3,"builtWith":"0.14.9"}"#.into()] {
        let error = first_scalar(text).unwrap_err();
        assert!(matches!(error, Error::UnsupportedVersion { version, .. } if version == "0.14.9"));
    }
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let nested = |depth: usize| {
        let open = r#"{"type":"Abs","argument":"x","body":"#.repeat(depth - 1);
        module(&[], &[("x", open + &var("x") + &"}".repeat(depth - 1))])
    };
    with_deep_stack(|| {
        let error = first_scalar(nested(MAX_DEPTH + 1)).unwrap_err();
        assert!(error.to_string().contains("nests deeper"), "{error}");
        assert_eq!(first_scalar(nested(MAX_DEPTH)).unwrap(), None);
    });
}
