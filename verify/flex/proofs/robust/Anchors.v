(** The call that ends a path of F, its anchor, knows the L of that path before its answer is drawn.

    Each call on a path is linked to the one before it by its chain (Links.v). So the history shows the way back to
    the last call in the domain INIT, whose answer is K1. And the history has peeked at the two calls of EXPAND
    right after that answer. The peeks get no peeks of their own, but their flag tells them from K1 and the anchor. *)
From mathcomp Require Import all_ssreflect fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Permutations Framing Birthday Chains History Links.
Set Implicit Arguments.
Unset Strict Implicit.

Implicit Types (h : history) (e p : event) (pis : perms) (b : bool).

Definition lo (y : block) : half := out (halves y).
Definition hi (y : block) : half := chain (halves y).

Lemma akin_trans : transitive akin.
Proof.
move=> v u w; rewrite (akinC u v) => /hasP[f + /eqP ->] /hasP[g + /eqP same].
by rewrite !mem_iota => /andP[_ lf] /andP[_ lg]; apply: akin_flags same.
Qed.

(** * What a history shows *)

Definition chain_of e : half := hi (target e).
(** The call e goes on from the answer of an earlier one, with the flag f. *)
Definition flagged (f : nat) e := has (fun p => forwards p && (hi (source e) == chain_of p ⊕ flag f)) (earlier e).
Definition inits e := flagged 2 e || flagged 3 e.
Definition expands e := flagged 11 e.

(** The last answer in the domain INIT on the way to the input X. *)
Fixpoint subkey_at h (X : block) : state :=
  if h is x :: h then
    if ~~ leads akin chain_of hi (h, x) X then subkey_at h X
    else if inits (h, x) then halves (target (h, x)) else subkey_at h (source (h, x))
  else start.
Definition subkey_after e := if inits e then halves (target e) else subkey_at e.1 (source e).

Definition recall h b := Permutation (fun X => head X [seq x.2 | x <- edges h & x.1 == (b, X)]) id.
Definition L_at h (q : pi_query) : block := expand (recall h q.1.1) (subkey_at h q.2).

Lemma subkey_at_leader h p X : p \in events h -> leads akin chain_of hi p X ->
  {in events h, forall p', leads akin chain_of hi p' X -> p' = p} -> subkey_at h X = subkey_after p.
Proof.
move=> + pX; elim: h => // x h IH hp only; rewrite [LHS]/=.
case: (boolP (leads _ _ _ _ _)) => [/(only _ (mem_head _ _)) <- //|no].
apply: IH => [|p' old]; last by apply: only; apply/predU1P; right.
by case/predU1P: hp no => // <-; rewrite pX.
Qed.

Lemma recall_edge pis h b X : holds (edges h) pis -> (b, X, pis b X) \in edges h -> forward (recall h b) X = pis b X.
Proof.
move=> ok known; rewrite /=; set xs := filter _ _; have : (b, X, pis b X) \in xs by rewrite mem_filter eqxx.
case E: xs => [|[bX y] r] // _; have : (bX, y) \in xs by rewrite E mem_head.
by rewrite mem_filter => /andP[/eqP/= -> /(allP ok)/eqP].
Qed.

(** * The peeks *)

Definition expand_peeks (q : pi_query) (y : block) : seq pi_query :=
  if q.1.2 then [::] else [seq (q.1.1, false, input (halves y) (pad 32 [:: byte_of i], 11)) | i <- [:: 0; 1]].

Definition peeked pis h := {in events h, forall p, ~~ expands p ->
  {subset map (edge_of pis) (expand_peeks p.2.1 p.2.2) <= edges h}}.
(** Each event but the peeks comes after the peeks of all earlier ones. *)
Definition tidy pis h := {in events h, forall e, ~~ expands e -> peeked pis e.1}.

Lemma peeks_expand pis h p qs : p \in events h -> {subset qs <= expand_peeks p.2.1 p.2.2} ->
  {in events (foldl (note pis) h qs), forall e, (e \in events h) || expands e}.
Proof.
elim: qs h => [|q qs IH] h hp sub e; first by move->.
have sub' : {subset qs <= expand_peeks p.2.1 p.2.2} by move=> q' later; apply/sub/predU1P; right.
rewrite [foldl _ _ _]/= {2}/note /add_new; case: ifP => _; first exact: IH.
have hp' x : p \in events (x :: h) by apply/predU1P; right.
case/(IH _ (hp' _) sub')/orP=> [/predU1P[->|old]|->]; [|by apply/orP; left|exact: orbT].
apply/orP; right; apply/hasP; exists p => //; move: (answer _ _) (sub q (mem_head _ _)) => y.
case: p {hp hp' sub sub' IH} => h' [[[b []] X] y'] // /mapP[i _ ->].
by rewrite /hi [source _]/source [(edge _ _).1.2]/= halves_input; apply/eqP.
Qed.

Lemma watch_tidy pis qs : tidy pis (foldl (watch expand_peeks pis) [::] qs).
Proof.
suff step h q : peeked pis h /\ tidy pis h -> let h' := watch expand_peeks pis h q in peeked pis h' /\ tidy pis h'.
  have : peeked pis [::] /\ tidy pis [::] by [].
  by elim: qs [::] => [? []|q qs IH h /(step h q)/IH].
case=> before neat; rewrite /watch /new_peeks [foldl _ _ _]/= [note pis h q]/note /add_new; case: ifP => // _.
have cases := @peeks_expand pis ((q, answer pis q) :: h) _ _ (mem_head _ _) (fun _ known => known).
split=> e /cases + plain; rewrite (negbTE plain) orbF => /predU1P[->|old] //; last exact: neat.
  by move=> x known; rewrite notes_edges mem_cat known orbT.
by move=> x /(before _ old plain) known; rewrite notes_edges mem_cat in_cons known orbT.
Qed.

(** * Paths in a history without clashes *)

Section Paths.
Variables (pis : perms) (qs : seq pi_query) (h : history).
Hypotheses (true_edges : holds (edges h) pis) (all_edges : {subset map (edge_of pis) qs <= edges h}).
Hypothesis neat : tidy pis h.
Hypothesis quiet : {in events h, forall e, ~~ clashes akin chain_of hi e}.
Hypothesis not_initial : {in events h, forall e, ~~ initial e.2.2}.

Lemma event_of q : q \in qs -> exists2 e, e \in events h & edge e.2.1 e.2.2 = edge_of pis q.
Proof. by move/(map_f (edge_of pis))/all_edges; rewrite edgesE => /mapP[e]; exists e. Qed.

Variable b : bool.
Let pi := ideal pis b.
Let asked_on := walked (fun X => (b, false, X) \in qs) pi.

(** The event e asks the permutation b forwards, and its answer is st. *)
Definition gives e (st : state) := [/\ e \in events h, e.2.1.1 = (b, false) & halves e.2.2 = st].

Lemma gives_forwards e st : gives e st -> forwards e /\ halves (target e) = st.
Proof. by case: e => h' [[bi X] y] [_ /= -> <-]. Qed.

Lemma call_event st step : (b, false, input st step) \in qs -> exists e,
  [/\ e \in events h, source e = input st step, forwards e -> gives e (call pi st step)
    & ~~ forwards e -> e.2.2 = input st step].
Proof.
case/event_of=> e he same; exists e; rewrite /source same callE; move: (input _ _) same => X.
case: e he => h' [[[b' []] X'] y] he /pair_equal_spec[/pair_equal_spec[eb eX] ey]; split=> // _.
by split; [| congr pair | congr halves].
Qed.

Lemma first_call step : step.2 < 16 -> (b, false, input start step) \in qs -> exists e, gives e (call pi start step).
Proof.
move=> small /call_event[e [he _ forward inverse]]; exists e; apply/forward/(contraR _ (not_initial he)).
by move/inverse ->; rewrite /initial halves_input akin_flag.
Qed.

Lemma next_call p st step : gives p st -> step.2 < 16 -> (b, false, input st step) \in qs -> exists e,
  [/\ gives e (call pi st step), p \in earlier e, forall f, f < 16 -> flagged f e = (f == step.2)
    & subkey_at e.1 (source e) = subkey_after p].
Proof.
move=> /[dup] /gives_forwards[fp ep] [hp _ _] small /call_event[e [he src forward _]].
have link : hi (source e) = chain_of p ⊕ flag step.2 by rewrite src /chain_of /hi halves_input ep.
have pe : leads akin chain_of hi p (source e) by rewrite /leads fp link akinC akin_flag.
have [old /forward ?] := led_forwards quiet hp he pe.
have only : {in earlier e, forall p', leads akin chain_of hi p' (source e) -> p' = p}.
  by move=> p' /(earlier_events he) hp' pe'; apply: (one_leader akinC quiet akin_trans hp' hp pe' pe).
exists e; split=> // [f lt|]; last exact: subkey_at_leader.
apply/hasP/eqP => [[p' old' /andP[fp' /eqP link']]|->]; last by exists p; rewrite // fp link eqxx.
have same : p' = p by apply: only; rewrite // /leads fp' link' akinC akin_flag.
by apply: flag_inj lt small (@add_injr _ (chain_of p) _ _ _); rewrite -link link' same.
Qed.

Lemma later_calls p st r : gives p st -> small_flags r -> asked_on st r -> exists e, gives e (foldl (call pi) st r).
Proof.
elim: r p st => [|step r IH] p st gp; first by exists p.
by case/andP=> small rest /andP[/(next_call gp small)[e [ge _ _ _]]]; apply: IH ge rest.
Qed.

Definition past_init (r : path) := all (fun step : half * nat => step.2 %/ 2 != INIT) r.

(** From K1 on, each call knows K1. *)
Lemma calls_after k p st r : gives p st -> k \in p :: earlier p -> small_flags r -> past_init r -> asked_on st r ->
  exists e, [/\ gives e (foldl (call pi) st r), k \in e :: earlier e & subkey_after e = subkey_after p].
Proof.
elim: r p st => [|step r IH] p st gp kp; first by exists p.
case/andP=> small rest /andP[plain rest'] /andP[/(next_call gp small)[e [ge old flags same]] on_rest].
have <- : subkey_after e = subkey_after p.
  rewrite -same {1}/subkey_after /inits (flags 2 isT) (flags 3 isT) ifF; first by [].
  by move: plain; rewrite /INIT; clear; lia.
apply: IH ge _ rest rest' on_rest; apply/predU1P; right.
by case/predU1P: kp => [-> //|]; apply: earlier_events old _.
Qed.

Lemma expand_recalled k e K1 : gives k K1 -> e \in events h -> k \in earlier e -> ~~ expands k -> ~~ expands e ->
  expand (recall e.1 b) K1 = expand pi K1.
Proof.
case=> _ forward <- he old plain /(neat he)/(_ k old plain); rewrite /expand_peeks forward => known.
have ok : holds (edges e.1) pis.
  apply/allP => x; rewrite edgesE => /mapP[p /(earlier_events he) hp ->]; apply: (allP true_edges).
  by rewrite edgesE; apply: (map_f _ hp).
have one pi' st i : absorb pi' st [:: byte_of i] EXPAND = call pi' st (pad 32 [:: byte_of i], 11) by [].
have same i : i \in [:: 0; 1] -> absorb (recall e.1 b) (halves k.2.2) [:: byte_of i] EXPAND
                                = absorb pi (halves k.2.2) [:: byte_of i] EXPAND.
  move=> bit; rewrite 2!one 2!callE (recall_edge ok); first by [].
  exact: known (map_f (edge_of pis) (map_f (fun i => (b, false, input _ (pad 32 [:: byte_of i], 11))) bit)).
by rewrite /expand (same 0 isT) (same 1 isT).
Qed.

Theorem anchor_knows_L key setup_path r (Z : half) (root := frame key INIT ++ setup_path) :
  last_domain setup_path = INIT -> past_init r -> explored pis qs b (root ++ r ++ frame Z TAG) ->
  exists2 a, gives a (foldl (call pi) start (root ++ r ++ frame Z TAG))
           & L_at a.1 a.2.1 = expand pi (foldl (call pi) start root).
Proof.
have -> : frame Z TAG = [:: (fit 32 Z, 8)] by rewrite /frame size_tuple take0 drop0 size_tuple.
rewrite {}/root; case: (frame key INIT) (size_frame key INIT) => [|first r0 _]; first by rewrite addn1.
case/lastP: setup_path => // r1 step; rewrite /last_domain last_rcons -cats1 (catA _ r1) (cat_cons first r0).
move: (r0 ++ r1) => {r1}r0 is_init plain; rewrite /explored !small_flags_cat !walked_cat !foldl_cat.
case/andP=> /and3P[/andP[/andP[s1 s2] /andP[s3 _]] s4 _] /and3P[/andP[/andP[w1 w2] /andP[w3 _]] w4 /andP[w5 _]].
have [e1 g1] := first_call s1 w1; have [e2 g2] := later_calls g1 s2 w2.
have [k [gk _ flags_k _]] := next_call g2 s3 w3.
have [p [gp kp same]] := calls_after gk (mem_head _ _) s4 plain w4.
have [a [ga old flags_a subkey_a]] := @next_call _ _ (fit 32 Z, 8) gp isT w5; exists a => //.
have inits_k : inits k by rewrite /inits (flags_k 2 isT) (flags_k 3 isT); move: is_init; rewrite /INIT; clear; lia.
have [ha forward _] := ga; have src : a.2.1.2 = source a by rewrite /source /edge forward.
rewrite /L_at forward src subkey_a same /subkey_after inits_k (gives_forwards gk).2.
apply: expand_recalled gk ha _ _ _; last by rewrite /expands (flags_a 11 isT).
  by case/predU1P: kp => [-> //|]; apply: earlier_events old _.
by rewrite /expands (flags_k 11 isT); move: is_init; rewrite /INIT; clear; lia.
Qed.
End Paths.
