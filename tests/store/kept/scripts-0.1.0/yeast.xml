<article article-type="research-article">
  <front><article-meta>
    <title-group><article-title>Counting 10<sup>7</sup> yeast cells in CO<sub>2</sub></article-title></title-group>
    <contrib-group>
      <contrib contrib-type="author"><collab>The E<sup>3</sup> Example Group</collab></contrib>
      <aff><sup>1</sup>Example Centre for CO<sub>2</sub> and I<sup>2</sup>C</aff>
    </contrib-group>
    <abstract><p>This made-up article tests how superscripts and subscripts are stored.</p></abstract>
  </article-meta></front>
  <body>
    <sec><title>Flasks of 10<sup>9</sup> spores</title>
      <p>Each flask was seeded with 10<sup>7</sup> cells and kept under CO<sub>2</sub> overnight.</p>
      <p>The method dates from 2019<sup><xref ref-type="bibr" rid="r1">1</xref></sup> and yields V<sub>max</sub> directly.</p>
      <table-wrap id="t1"><label>Table 1</label><caption><p>Growth by dose.</p></caption>
        <table>
          <thead><tr><th>Dose</th><th>Rate</th></tr></thead>
          <tbody>
            <tr><td>10<sup>5</sup></td><td>0.53<sup>a</sup></td></tr>
            <tr><td>10<sup>6</sup></td><td>− 0.25</td></tr>
          </tbody>
        </table>
      </table-wrap>
    </sec>
  </body>
  <back><ref-list><title>References</title>
    <ref id="r1"><label>1</label><element-citation publication-type="journal">
      <person-group person-group-type="author"><collab>Example Group</collab></person-group>
      <article-title>Diluting 10<sup>8</sup> spores</article-title><source>Example Notes</source><year>2019</year>
    </element-citation></ref>
  </ref-list></back>
</article>
