//! The XML tree, decoding, and how formats are told apart.

use flowproof_formats::xml::{Document, MAX_DEPTH, escape};
use flowproof_formats::{Format, ReadError, Source};
use flowproof_model::Position;

fn error(text: &str) -> String {
    Document::parse(text).err().expect("the text is not well-formed").to_string()
}

#[test]
fn names_resolve_to_the_namespace_in_scope() {
    let text = r#"<a xmlns="urn:a"><b v:x="1" x="2" xmlns:v="urn:v"><v:c/><d xmlns=""/></b><v:e/><f/></a>"#;
    let document = Document::parse(text).unwrap();
    let root = document.root();
    let names: Vec<_> = root.descendants().map(|node| (node.name(), node.namespace())).collect();
    assert_eq!(names, [("b", "urn:a"), ("c", "urn:v"), ("d", ""), ("e", "v"), ("f", "urn:a")]);
    assert_eq!(root.children().map(|node| node.name()).collect::<String>(), "bef");
    let b = root.child("b").unwrap();
    assert_eq!(b.attribute("x"), Some("2"));
    assert!(b.attributes().any(|it| (it.namespace, it.name, it.value) == ("urn:v", "x", "1")));
    assert_eq!((b.parent(), root.parent()), (Some(root), None));
}

#[test]
fn text_offsets_lead_back_through_references_cdata_and_line_ends() {
    let text = "<!DOCTYPE a SYSTEM 'a.dtd'><a>é &lt; x\r\n<!-- -- --><b>no</b><![CDATA[<y>]]>&#x7A;</a>";
    let document = Document::parse(text).unwrap();
    let content = document.root().text();
    assert_eq!(content, "é < x\n<y>z");
    let at = |needle| document.root().text_position(content.find(needle).unwrap());
    assert_eq!(at('x'), Position { line: 1, column: 38 });
    assert_eq!(at('y'), Position { line: 2, column: 31 });
    assert_eq!(at('z'), Position { line: 2, column: 36 });
    assert_eq!(document.root().child("b").unwrap().position(), Position { line: 2, column: 12 });
}

#[test]
fn escaped_text_reads_back() {
    let original = "a<b> & \"c\" 'd'\r\n\t]]>";
    let text = format!("<a v=\"{0}\">{0}</a>", escape(original));
    let document = Document::parse(&text).unwrap();
    assert_eq!((document.root().attribute("v"), &*document.root().text()), (Some(original), original));
}

#[test]
fn faults_are_told_with_line_and_column() {
    for (text, expected) in [
        ("<a>\n <b></a>", "2:5: </a> does not close <b> from line 2"),
        ("<a>\n<b/>\n", "2:5: the file ends too early: <a> from line 1 is never closed"),
        ("<a/>\n<a/>", "2:1: <a> is a second root"),
        ("<a/></a>", "1:5: </a> closes nothing"),
        ("<a/>\n x", "2:2: there is text outside"),
        ("<a x='1' x='2'/>", "1:10: the attribute `x` is given twice"),
        ("<a x=1/>", "1:6: an attribute here is not written"),
        ("<a x='R&D'/>", "1:4: an & here"),
        ("<a>1 < 2</a>", "1:6: this < does not begin a tag"),
        ("<!DOCTYPE a [<!ENTITY e SYSTEM 'other.xml'>]>\n<a>&e;</a>", "2:4: an & here"),
    ] {
        assert!(error(text).starts_with(expected), "{text}: {}", error(text));
    }
}

#[test]
fn every_truncation_is_an_error() {
    let text = "<?xml version='1.0'?><!-- c --><a x=\"1\"><b>&amp;<![CDATA[c]]></b><c/></a>";
    assert!(Document::parse(text).is_ok());
    assert!((0..text.len()).all(|end| Document::parse(&text[..end]).is_err()));
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| "<a>".repeat(depth) + &"</a>".repeat(depth);
    assert!(Document::parse(&nested(MAX_DEPTH)).is_ok());
    assert!(error(&nested(MAX_DEPTH + 1)).contains("nested more than 1000 deep"));
}

#[test]
fn declared_encodings_and_byte_order_marks_are_followed() {
    let declared = |label: &str, letter: &[u8]| {
        [format!("<?xml version='1.0' encoding='{label}'?>\n<pnml>").as_bytes(), letter, b"</pnml>"].concat()
    };
    let utf16 = |bytes: fn(u16) -> [u8; 2]| "\u{FEFF}<pnml>ä</pnml>".encode_utf16().flat_map(bytes).collect();
    for bytes in [
        declared("ISO-8859-1", b"\xE4"),
        declared("windows-1252", b"\xE4"),
        declared("MacRoman", b"\x8A"),
        "\u{FEFF}<pnml>ä</pnml>".into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(Source::new("-", bytes).unwrap().xml().unwrap().root().text(), "ä");
    }
    let Err(ReadError::Invalid(error)) = Source::new("-", declared("UTF-8", b"\xE4")) else { panic!() };
    assert!(error.to_string().starts_with("2:7: the bytes here are not valid UTF-8"), "{error}");
}

#[test]
fn content_decides_the_format_before_the_extension() {
    let format = |name, text: &str| Source::new(name, text.into()).map(|source| source.format());
    assert_eq!(format("a.xml", "<!-- x --><pnml/>"), Ok(Format::Pnml));
    assert_eq!(format("a.pnml", "<b:definitions xmlns:b='urn:b'/>"), Ok(Format::Bpmn));
    assert_eq!(format("-", "<nta/>"), Ok(Format::Uppaal));
    assert_eq!(format("-", "{ a net }\nPLACE p;"), Ok(Format::Lola));
    assert_eq!(format("-", "# model\nsystem:gate"), Ok(Format::Tck));
    assert_eq!(format("-", "// model\nclock x;"), Ok(Format::Xta));
    assert_eq!(format("a.XTA", "id_t x;"), Ok(Format::Xta));
    for (text, name) in [
        ("<process xmlns='urn:jpdl'/>", "other than WS-BPEL"),
        ("<definitions xmlns='http://schemas.xmlsoap.org/wsdl/'/>", "WSDL"),
    ] {
        assert!(matches!(format("-", text), Err(ReadError::Unsupported(it)) if it.message.contains(name)));
    }
    for text in ["", " \n", "hello", "<html/>", "<?xml version='1.0'?>", "PLACE\0"] {
        assert!(matches!(format("-", text), Err(ReadError::Invalid(it)) if it.position.is_some()), "{text}");
    }
}
