<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout is the formatter's job. These rules are about size, names and likely mistakes. -->
<module name="Checker">
  <module name="FileLength">
    <property name="max" value="500"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="UnusedLocalVariable"/>
    <module name="NeedBraces"/>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="OneTopLevelClass"/>
    <module name="ModifierOrder"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="StringLiteralEquality"/>
    <module name="TypeName"/>
    <module name="MethodName"/>
    <module name="MemberName"/>
    <module name="ConstantName"/>
    <module name="MissingJavadocType"/>
    <module name="MethodLength">
      <property name="max" value="70"/>
    </module>
    <module name="CyclomaticComplexity">
      <property name="max" value="18"/>
      <property name="switchBlockAsSingleDecisionPoint" value="true"/>
    </module>
    <module name="MatchXpath">
      <property name="query" value="//QUESTION/QUESTION"/>
      <message key="matchxpath.match" value="A conditional expression is nested in another."/>
    </module>
    <module name="NestedIfDepth">
      <property name="max" value="2"/>
    </module>
  </module>
</module>
