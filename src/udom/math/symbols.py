"""Replacements for argument-less commands that KaTeX lacks. Command names omit the backslash."""


def parse_name_set(table: str) -> frozenset[str]:
    """Return the set of the white-space-separated names in `table`."""
    return frozenset(table.split())


def _parse_pairs(table: str) -> dict[str, str]:
    """Return a mapping from `table`, in which keys and values alternate, separated by white space."""
    words = table.split()
    return dict(zip(words[::2], words[1::2], strict=True))


_GREEK = parse_name_set("""
    alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu
    xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega""")

# Aliases of KaTeX commands or of commands in these tables. The arguments are unchanged.
COMMAND_ALIASES = _parse_pairs(r"""
    mathds \mathbb  mathbbm \mathbb  mathbbmss \mathbb  mathbbmtt \mathbb  mathbbold \mathbb  varmathbb \mathbb
    vmathbb \mathbb  vvmathbb \mathbb  symbb \mathbb  mathpzc \mathcal  EuScript \mathcal  CMcal \mathcal
    mathdutchcal \mathcal  symcal \mathcal  mathrsfs \mathscr  euscr \mathscr  symscr \mathscr  EuFrak \mathfrak
    goth \mathfrak  symfrak \mathfrak  mathup \mathrm  symup \mathrm  symrm \mathrm  mathsl \mathit  symit \mathit
    symsf \mathsf  mathbfup \mathbf  symbfup \mathbf  bm \boldsymbol  hm \boldsymbol  mathbold \boldsymbol
    mathbfit \boldsymbol  symbf \boldsymbol  symbfit \boldsymbol  heavysymbol \boldsymbol  vectorsym \boldsymbol
    matrixsym \boldsymbol  mn@boldsymbol \boldsymbol  tensorsym \mathsfit  mathsc \text
    mbox \text  textsc \text  textsl \textit  textulc \text  textnhtt \texttt  nolinkurl \url  path \url
    sl \it  em \it  mit \it  itshape \it  slshape \it  bfseries \bf  ttfamily \tt  sffamily \sf  sc \rm  scshape \rm
    upshape \rm  mdseries \rm  rmfamily \rm  normalfont \rm  operator@font \rm  fiverm \rm  sevenrm \rm  eightrm \rm
    ninerm \rm  tenrm \rm  twelverm \rm  tenit \it  tenbf \bf  sevenbf \bf  scr \cal
    Hat \hat  Check \check  Tilde \tilde  Acute \acute  Grave \grave  Dot \dot  Ddot \ddot  Breve \breve  Bar \bar
    Vec \vec  ring \mathring  widebar \overline  overbar \overline  wideparen \overgroup  overarc \overgroup
    overparen \overgroup  underparen \undergroup  vv \overrightarrow  undertilde \utilde  uline \underline
    overbracket \overbrace  underbracket \underbrace  Aboxed \boxed  st \sout  xout \xcancel
    xlongrightarrow \xrightarrow  xlongleftarrow \xleftarrow  xLongrightarrow \xRightarrow  xLongleftarrow \xLeftarrow
    xlongleftrightarrow \xleftrightarrow  xLongleftrightarrow \xLeftrightarrow  xlongmapsto \xmapsto
    mleft \left  mright \right  sp ^  sb _  cr \\  crcr \\  tabularnewline \\  centernot \not  varint \int
    vtop \vbox  vcentre \vcenter  hglue \hskip  mspace \hspace  SI \qty  si \unit
    sfrac \nicefrac  flatfrac \nicefrac  slash /  hfill ~
    absolutevalue \abs  expectationvalue \expval  ev \expval  commutator \comm  anticommutator \acomm
    poissonbracket \acomm  pb \acomm  matrixelement \mel  matrixel \mel  innerproduct \ip  outerproduct \dyad
    ketbra \dyad  op \dyad  derivative \dv  partialderivative \pdv  functionalderivative \fdv  differential \dd
    vectorbold \vb  vectorarrow \va  vectorunit \vu  evaluated \eval  quantity \qty  matrixquantity \mqty  qqtext \qq
    pderivative \pdv  fderivative \fdv  acommutator \acomm  mdet \vmqty  matrixdeterminant \vmqty  mathmbox \mathord
    crampedllap \mathllap  crampedrlap \mathrlap  crampedsubstack \substack  operatorfont \rm
    kbordermatrix \bordermatrix  bbordermatrix \bordermatrix  eqalignno \eqalign  leqalignno \eqalign
    toprule \hline  midrule \hline  bottomrule \hline  Hline \hline  thickhline \hline
""")

_OPERATORS = parse_name_set("""
    tr Tr rank erf Res sech csch arccsc arccot asin acos atan acsc asec acot arsinh arcosh artanh
    sgn diag""")

_QUAD_WORDS = parse_name_set("and or if then else otherwise unless given using assume since let for all even odd as in")
# Packages name a negated relation with the prefix "n".
_NEGATABLE_RELATIONS = parse_name_set("""
    equiv approx approxeq simeq asymp subset supset Subset Supset sqsubset sqsupset sqsubseteq
    sqsupseteq ll gg perp models precsim succsim lesssim gtrsim lessapprox gtrapprox preccurlyeq succcurlyeq gtrless
    lessgtr backsim propto uparrow downarrow mapsto hookrightarrow twoheadrightarrow rightsquigarrow""")

# Replacements in math mode.
MATH_SYMBOLS = {
    **{name: rf"\operatorname{{{name}}}" for name in _OPERATORS},
    **{f"n{name}": rf"\not\{name}" for name in _NEGATABLE_RELATIONS},
    **{f"q{word}": rf"\quad\text{{{word}}}\quad" for word in _QUAD_WORDS},
    **{spelling: f"\\{name}" for name in _GREEK for spelling in (f"up{name}", f"{name}up", f"text{name}")},
    **{f"Up{name.lower()}": f"\\{name}" for name in _GREEK if name[0].isupper()},
    **_parse_pairs(r"""
    hdots \dots  iddots ⋰  adots ⋰  udots ⋰  iiiint \int\!\!\iiint  idotsint \int\!\cdots\!\int  fint ⨍  dashint ⨍
    varoint \oint  ointclockwise ∲  ointctrclockwise ∳  sumint ⨋  bigintss \int  bigintsss \int  bigints \int
    bigtimes \mathop{\Large\times}  varprod \mathop{\Large\times}  bigsqcap \mathop{\Large\sqcap}
    bigast \mathop{\Large\ast}  bigboxplus \mathop{\Large\boxplus}  bigcupdot \mathop{\dot\bigcup}
    cupdot \mathbin{\dot\cup}  dotcup \mathbin{\dot\cup}  dotdiv ∸  dotminus ∸  sslash \mathbin{/\!/}
    bbslash \mathbin{\backslash\!\backslash}  fatsemi ⨟  shuffle ⧢  obar ⌽  ocircle \bigcirc  oast \circledast
    boxslash ⧄  boxbslash ⧅  varotimes \otimes  varoplus \oplus  varodot \odot
    parr ⅋  invamp ⅋  bindnasrepma ⅋  with \mathbin{\&}  binampersand \mathbin{\&}  interleave ⫴  talloblong ⫾
    smallcirc \circ  medcirc \bigcirc  medbullet \bullet  smblkcircle \bullet  mdsmblksquare \blacksquare
    mapsfrom \mathrel{↤}  longmapsfrom \mathrel{⟻}  Mapsto \mathrel{⤇}  Longmapsto \mathrel{⟾}  Mapsfrom \mathrel{⤆}
    longhookrightarrow \hookrightarrow  longtwoheadrightarrow \twoheadrightarrow  shortrightarrow \rightarrow
    shortleftarrow \leftarrow  shortuparrow \uparrow  shortdownarrow \downarrow  dasharrow \dashrightarrow
    leftsquigarrow \mathrel{⇜}  longrightsquigarrow \rightsquigarrow  rightarrowtriangle \mathrel{⇾}
    leftarrowtriangle \mathrel{⇽}  updownarrows \mathrel{⇅}  downuparrows \mathrel{⇵}  lightning ↯
    rightarrowfill \longrightarrow  leftarrowfill \longleftarrow  dotfill \dots  relbar \mathrel{-}  Relbar \mathrel{=}
    joinrel \!  lhook \mathrel{\scriptstyle\subset}  mapstochar \mathrel{\shortmid}
    eqdef \mathrel{≝}  questeq \mathrel{≟}  wedgeq \mathrel{≙}  hateq \mathrel{≙}
    nni \notni  VDash \mathrel{⊫}  preceqq \mathrel{⪳}  succeqq \mathrel{⪴}  multimapinv \mathrel{⟜}
    multimapboth \mathrel{⧟}  Nearrow ⇗  Searrow ⇘  Nwarrow ⇖  Swarrow ⇙  lbag ⟅  rbag ⟆  Lbag ⟅  Rbag ⟆  boxast ⧆
    boxbar ◫  boxcircle ⧇  boxbox ⧈  obslash ⦸  olessthan ⧀  ogreaterthan ⧁  oblong ▯  Diamondblack \blacklozenge
    LHD \blacktriangleleft  RHD \blacktriangleright  varparallel \mathrel{/\!/}  ointop \oint  sqint ⨖  varoiint \oiint
    trianglelefteqslant \trianglelefteq  trianglerighteqslant \trianglerighteq  bigparallel \mathop{\Vert}
    varg g  varv v  varw w  vary y  mathcent ¢  sphat ^{\wedge}  spcheck ^{\vee}  sptilde ^{\sim}  Residue \mathrm{Res}
    notowner \notni  divides \mid  ndivides \nmid  notdivides \nmid  Perp \mathrel{\perp\!\!\!\perp}
    Vbar \mathrel{\perp\!\!\!\perp}  upmodels \mathrel{\perp\!\!\!\perp}  Bot \mathrel{\perp\!\!\!\perp}
    la \lesssim  ga \gtrsim  alt \lesssim  agt \gtrsim  apprle \lesssim  apprge \gtrsim  lid \leqq  gid \geqq
    getsto \leftrightarrows  sqsubsetneq ⋤  dashV \mathrel{⫣}  Dashv \mathrel{⫤}  lambdabar ƛ  lambdaslash ƛ
    llangle \langle\!\langle  rrangle \rangle\!\rangle  lAngle \langle\!\langle  rAngle \rangle\!\rangle
    llparenthesis (\!|  rrparenthesis |\!)  lBrack \llbracket  rBrack \rrbracket  lsem \llbracket  rsem \rrbracket
    vvvert |\!|\!|  VERT |\!|\!|  arrowvert \vert  Arrowvert \Vert  bracevert \vert  vline \vert
    varheartsuit ♥  vardiamondsuit ♦  Square \square  CIRCLE ●  Circle \bigcirc  LEFTcircle ◐  RIGHTcircle ◑
    hexagon ⬡  pentagon ⬠  diameter ⌀  openbox \square  Checkmark \checkmark
    mathdollar \$  mathparagraph \P  mathsection \S  mathunderscore \_  mathhyphen \text{-}  openone \mathbb{1}
    dprime \prime\prime  trprime \prime\prime\prime  increment \Delta  Koppa Ϙ  stigma ϛ  Digamma \digamma
    sun \odot  Sun \odot  astrosun \odot  earth \oplus  Earth \oplus  jupiter ♃  Jupiter ♃  venus ♀  mars ♂
    arcdeg {}^{\circ}  arcmin {}^{\prime}  arcsec {}^{\prime\prime}  farcs .\!\!{}^{\prime\prime}
    farcm .\!{}^{\prime}  fdg .\!\!{}^{\circ}  fd .\!\!{}^{\mathrm{d}}  fh .\!\!{}^{\mathrm{h}}
    fm .\!\!{}^{\mathrm{m}}  fs .\!\!{}^{\mathrm{s}}  micron \mu\mathrm{m}  celsius {}^{\circ}\mathrm{C}  ohm \Omega
    micro \mu  angstrom \text{Å}  grad \nabla  gradient \nabla  divergence \nabla\cdot  curl \nabla\times
    laplacian \nabla^{2}  cross \times  crossproduct \times  cp \times  vdot \cdot  dotproduct \cdot
    trace \operatorname{tr}  Trace \operatorname{Tr}  variation \delta  principalvalue \mathcal{P}
    qcomma ,\quad  qc ,\quad  qcc \quad\text{c.c.}\quad
    textpm \pm  texttimes \times  textdiv \div  textminus -  textbullet \bullet  textperiodcentered \cdot
    textasteriskcentered *  textrightarrow \rightarrow  textleftarrow \leftarrow  textuparrow \uparrow
    textdownarrow \downarrow  textlangle \langle  textrangle \rangle  textlnot \neg  texttildelow \sim
    textmugreek \mu  textohm \Omega  textcelsius {}^{\circ}\mathrm{C}  textonehalf \tfrac{1}{2}  textsurd \surd
    null {}  and \qquad
    """),
}

# Replacements in text mode.
TEXT_SYMBOLS = _parse_pairs(r"""
    L Ł  l ł  DH Ð  dh ð  TH Þ  DJ Đ  dj đ  NG Ŋ  ng ŋ  SS SS  euro €  texteuro €  textcent ¢  textyen ¥
    textsection §  textparagraph ¶  texttrademark ™  permil ‰  perthousand ‰  textperthousand ‰  textquotesingle '
    textquotedbl "  guillemotleft «  guillemotright »  guillemetleft «  guillemetright »  textvisiblespace ␣
    textnumero №  textexclamdown ¡  textquestiondown ¿  textasciigrave `  textcrh ħ
""")

# Commands that affect only layout and produce no visible output.
IGNORED_COMMANDS = parse_name_set(r"""nonumber notag protect relax xspace ignorespaces unskip qed qedsymbol QED qedhere
    leavevmode noindent indent centering
    raggedright raggedleft hfil hss hfilneg vfil vfill vss smallskip medskip bigskip nobreak break goodbreak
    allowdisplaybreaks displaylimits nonscript strut offinterlineskip nointerlineskip m@th omit span hidewidth
    selectfont boldmath unboldmath frenchspacing sloppy newpage clearpage par endgraf phantomsection
    makeatletter makeatother arraybackslash nobreakdash delimsize hva SwapAboveDisplaySkip
    IEEEnonumber IEEEyesnumber IEEEyessubnumber IEEEnosubnumber
    lx@end@inline@math lx@begin@inline@math lx@hidden@bgroup lx@hidden@egroup @hidden@bgroup @hidden@egroup
    lx@InvisibleTimes lx@InvisibleComma lx@InvisiblePlus lx@ApplyFunction @ / - *""")

# Lengths and counts that a formula may set. The assignment is dropped.
LENGTH_REGISTERS = parse_name_set("""arraycolsep tabcolsep jot thinmuskip medmuskip thickmuskip mathsurround
    nulldelimiterspace scriptspace
    delimitershortfall baselineskip lineskip lineskiplimit abovedisplayskip belowdisplayskip abovedisplayshortskip
    belowdisplayshortskip fboxsep fboxrule extrarowheight unitlength hfuzz openup vskip moveleft moveright""")
COUNT_REGISTERS = parse_name_set("penalty fam delimiterfactor binoppenalty relpenalty interdisplaylinepenalty")

# Symbols that old papers build by stacking two others with boxes, keyed by those two in sorted order.
STACKED_SYMBOLS = {
    ("<", r"\sim"): r"\lesssim",
    (">", r"\sim"): r"\gtrsim",
    ("<", r"\approx"): r"\lessapprox",
    (">", r"\approx"): r"\gtrapprox",
}
