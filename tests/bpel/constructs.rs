//! What the random processes leave out: versions, dialects, fault data and the like.

use crate::runs::traces;
use crate::{check, open};

const V2: &str = "xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/executable'";
const V1: &str = "xmlns='http://schemas.xmlsoap.org/ws/2003/03/business-process/'";
const ORACLE: &str = "xmlns:x='http://schemas.oracle.com/bpel/extension'";

#[test]
fn all_namespaces_read_alike() {
    let body = "<sequence><receive name='a' createInstance='yes'/><reply name='b'/></sequence>";
    for namespace in [
        V2,
        V1,
        "xmlns='http://docs.oasis-open.org/wsbpel/2.0/process/abstract'",
        "xmlns='http://schemas.xmlsoap.org/ws/2004/03/business-process/'",
        "",
    ] {
        assert_eq!(traces(&format!("<process {namespace}>{body}</process>")), ["a b"]);
    }
    assert_eq!(traces(body), ["a b"]);
    assert_eq!(traces("<bpel:sequence><bpel:empty name='a'/></bpel:sequence>"), ["a"]);
}

#[test]
fn version_1_has_its_conditions_in_attributes() {
    let xml = format!(
        r#"<process {V1} suppressJoinFailure="yes"><flow><links><link name="x"/></links>
           <switch><case condition="c"><empty name="a"><source linkName="x"/></empty></case></switch>
           <terminate name="b" joinCondition="not(bpws:getLinkStatus('x'))"><target linkName="x"/></terminate>
           </flow></process>"#
    );
    assert_eq!(traces(&xml), ["a", "b"]);
}

#[test]
fn version_1_terminates_a_scope_through_its_catch_all() {
    let body = "<flow><throw name='t' faultName='f'/>
                <scope><faultHandlers><catchAll><empty name='h'/></catchAll></faultHandlers><empty name='a'/></scope></flow>";
    assert_eq!(traces(&format!("<process {V1}>{body}</process>")), ["a t", "a t h", "t", "t h"]);
    assert_eq!(traces(&format!("<process {V2}>{body}</process>")), ["a t", "t"]);
}

#[test]
fn a_handler_is_chosen_by_namespace_name_and_data() {
    let thrown = |throw: &str| {
        traces(&format!(
            "<process {V2} xmlns:a='urn:one' xmlns:b='urn:one' xmlns:c='urn:other'>
             <variables><variable name='m' messageType='a:M'/><variable name='n' messageType='a:N'/></variables>
             <faultHandlers>
               <catch faultName='a:f'><empty name='named'/></catch>
               <catch faultName='a:f' faultVariable='v' faultMessageType='a:M'><empty name='both'/></catch>
               <catch faultVariable='v' faultMessageType='a:M'><empty name='typed'/></catch>
               <catchAll><empty name='all'/></catchAll>
             </faultHandlers><throw name='t' {throw}/></process>"
        ))
    };
    assert_eq!(thrown("faultName='b:f'"), ["t named"]);
    assert_eq!(thrown("faultName='b:f' faultVariable='m'"), ["t both"]);
    assert_eq!(thrown("faultName='b:f' faultVariable='n'"), ["t named"]);
    assert_eq!(thrown("faultName='c:f' faultVariable='m'"), ["t typed"]);
    assert_eq!(thrown("faultName='c:f'"), ["t all"]);
}

#[test]
fn a_standard_fault_can_exit() {
    let thrown = |fault: &str| {
        traces(&format!(
            "<process {V2} exitOnStandardFault='yes'><faultHandlers><catchAll><empty name='h'/></catchAll></faultHandlers>
             <throw name='t' faultName='{fault}'/></process>"
        ))
    };
    assert_eq!(thrown("selectionFailure"), ["t"]);
    assert_eq!(thrown("joinFailure"), ["t h"]);
}

#[test]
fn an_invoke_is_its_own_scope() {
    let xml =
        "<scope><faultHandlers><catchAll><compensateScope name='c' target='book'/></catchAll></faultHandlers>
               <sequence><invoke name='book'><catch faultName='my:full'><empty name='wait'/></catch>
                 <compensationHandler><empty name='cancel'/></compensationHandler></invoke>
               <throw name='t' faultName='my:f'/></sequence></scope>";
    assert_eq!(traces(xml), ["book c", "book t c cancel", "book wait t c"]);
}

#[test]
fn a_fault_in_a_compensation_handler_passes_the_scope_that_called_it() {
    let xml = format!(
        "<process {V2}><scope><faultHandlers><catch faultName='uninitializedVariable'><compensate name='c'/></catch></faultHandlers>
         <sequence><scope><compensationHandler><assign name='undo'/></compensationHandler><empty name='a'/></scope>
         <assign name='b'/></sequence></scope></process>"
    );
    assert_eq!(traces(&xml), ["a b", "a b c undo"]);
    assert_eq!(check(&open(&xml, "").unwrap()).sound, Some(true));
}

#[test]
fn events_wait_for_the_message_that_creates_the_case() {
    let xml = "<process><eventHandlers><onAlarm name='late'><for>'PT1H'</for><empty name='h'/></onAlarm></eventHandlers>
               <receive name='start' createInstance='yes'/></process>";
    assert_eq!(traces(xml), ["start", "start late h"]);
}

#[test]
fn a_link_leaves_an_isolated_scope_only_at_its_end() {
    let xml = "<flow><links><link name='l'/></links>
               <scope isolated='yes'><sequence><empty name='a'><source linkName='l'/></empty><empty name='b'/></sequence></scope>
               <empty name='c'><target linkName='l'/></empty></flow>";
    assert_eq!(traces(xml), ["a b c"]);
}

#[test]
fn an_isolated_scope_that_needs_a_link_lets_its_rival_go_first() {
    let xml = "<flow><links><link name='l'/></links>
               <scope isolated='yes'><receive name='b' variable='v'><target linkName='l'/></receive></scope>
               <scope isolated='yes'><receive name='a' variable='v'><source linkName='l'/></receive></scope></flow>";
    assert_eq!(traces(xml), ["a b"]);
}

#[test]
fn oracle_s_extensions_keep_their_meaning() {
    let read = |body: &str| traces(&format!("<process {V2} {ORACLE}>{body}</process>"));
    assert_eq!(read("<x:flowN N='2' indexVariable='i'><empty name='a'/></x:flowN>"), ["a a"]);
    assert_eq!(read("<empty name='a' x:skipCondition='$c'/>"), ["", "a"]);
    assert_eq!(read("<sequence><x:exec name='a'/><x:checkpoint name='b'/></sequence>"), ["a", "a b"]);
    assert_eq!(
        read("<sequence><receive name='a'><x:for>'PT1H'</x:for></receive><empty name='b'/></sequence>"),
        ["a b", "timeout@1"]
    );
    let call = "<extensionActivity><x:call target='S'/></extensionActivity>";
    let callee = "<x:inlineSubProcess name='S'><empty name='a'/></x:inlineSubProcess>";
    assert_eq!(read(&format!("{callee}<sequence>{call}<empty name='b'/>{call}</sequence>")), ["a b a"]);
}

#[test]
fn an_unknown_extension_is_a_task_and_an_assumption() {
    let xml = "<sequence><extensionActivity><my:approve xmlns:my='urn:my' name='Approve'/></extensionActivity></sequence>";
    let assumptions = open(xml, "").unwrap().workflow().assumptions.clone();
    assert_eq!(traces(xml), ["Approve"]);
    assert!(
        assumptions[0].starts_with("The <approve> \"Approve\" on line 1 is an extension"),
        "{assumptions:?}"
    );
}

#[test]
fn ids_are_names_where_those_are_unique() {
    let xml = "<sequence><empty name='a'/><empty name='b'/>\n<empty name='b'/><empty/><empty/></sequence>";
    assert_eq!(traces(xml), ["a b@1 b@2 empty@2 empty@2:26"]);
}
