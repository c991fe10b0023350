(** The history of the new queries to random permutations, and the chance that it holds a bad event.

    After each new query, the history also takes up to two queries that the proof chooses: the [peeks].
    Whether an event is bad may depend on all that came before it. If event number i, from 0, is bad for a share
    of at most 2 (i + 1) eps of all answers, then n events hold a bad one with a chance of at most 2 n (n + 1) eps. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Security Probability Permutations Birthday.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Section History.
Variables J T : finType.
Notation family := {ffun J -> {perm T}}.
Notation query := (J * bool * T)%type.
(** Queries with their answers, the latest first. *)
Notation history := (seq (query * T)).
(** A query with its answer, after a history. *)
Notation event := (history * (query * T))%type.
Implicit Types (pis : family) (q : query) (qs : seq query) (h : history) (e : event).

(** * Events *)

Fixpoint events h : seq event := if h is x :: h then (h, x) :: events h else [::].
Definition earlier e := events e.1.
Definition forwards e := ~~ e.2.1.1.2.
(** The permutation maps the [source] to the [target], whichever of them was asked. *)
Definition source e : T := (edge e.2.1 e.2.2).1.2.
Definition target e : T := (edge e.2.1 e.2.2).2.
Definition edges h := [seq edge x.1 x.2 | x <- h].

Lemma size_events h : size (events h) = size h. Proof. by elim: h => //= x h ->. Qed.
Lemma edgesE h : edges h = [seq edge e.2.1 e.2.2 | e : event <- events h]. Proof. by elim: h => //= x h ->. Qed.

Lemma earlier_events h e : e \in events h -> {subset earlier e <= events h}.
Proof. by elim: h => //= x h IH /predU1P[-> p old|/IH sub p /sub old]; rewrite inE old orbT. Qed.

Lemma events_ordered h e p : e \in events h -> p \in events h -> [\/ e = p, p \in earlier e | e \in earlier p].
Proof.
elim: h => //= x h IH /predU1P[->|old] /predU1P[->|old']; [exact: Or31 | exact: Or32 | exact: Or33 | exact: IH].
Qed.

(** * The history of a run *)

Definition add_new h q y := if edge q y \in edges h then h else (q, y) :: h.
Definition note pis h q := add_new h q (answer pis q).

Variable peeks : query -> T -> seq query.
Definition new_peeks h q y := if edge q y \in edges h then [::] else peeks q y.
Definition watch pis h q := foldl (note pis) h (q :: new_peeks h q (answer pis q)).

Lemma notes_edges pis h qs : edges (foldl (note pis) h qs) =i edges h ++ map (edge_of pis) qs.
Proof.
elim: qs h => [|q qs IH] h x /=; rewrite ?cats0 // IH !mem_cat inE orbA; congr orb.
by rewrite /note /add_new orbC; case: ifP => // old; case: eqP => // ->.
Qed.

Lemma watch_edges pis h qs : {subset edges h ++ map (edge_of pis) qs <= edges (foldl (watch pis) h qs)}.
Proof.
elim: qs h => [|q qs IH] h x; rewrite ?cats0 // map_cons mem_cat inE orbA => old; apply: IH.
by rewrite mem_cat notes_edges map_cons mem_cat inE orbA orbAC old.
Qed.

Lemma watch_holds pis h qs : holds (edges h) pis -> holds (edges (foldl (watch pis) h qs)) pis.
Proof.
elim: qs h => // q qs IH h ok; apply: IH; rewrite /watch; move: (q :: _) => r.
elim: r h ok => //= q' r IH h ok; apply: IH.
by rewrite /note /add_new; case: ifP => // _; rewrite [edges _]map_cons holds_edge eqxx.
Qed.

(** * The chance of a bad event *)

Local Open Scope ring_scope.
Variables (bad : pred event) (eps : Q).
Hypothesis eps_ge0 : 0 <= eps.
Hypothesis bad_rare : forall h q, Pr (fun y => bad (h, (q, y))) <= (2 * (size h).+1)%:R * eps.
Hypothesis few_peeks : forall q y, (size (peeks q y) <= 2)%N.

Definition calm h := ~~ has bad (events h).

(** Given a calm h, [win] is no likelier than a bad event among the next n. *)
Definition rare n h (win : family -> bool) := (2 * (size h + n) <= #|T|)%N ->
  Pr (fun pis => calm h && win pis && holds (edges h) pis)
  <= (2 * (n * (2 * size h + n + 1)))%:R * eps * Pr (holds (edges h)).

Lemma rare_never n h (win : family -> bool) : (forall pis, win pis -> ~~ calm h) -> rare n h win.
Proof.
move=> no _; rewrite Pr_false => [|pis]; first by rewrite mulr_ge0 ?Pr_ge0 // mulr_ge0 ?ler0n.
by case w: (win pis); rewrite ?andbF // (negbTE (no _ w)).
Qed.

Lemma rare_weaken m n h (win win' : family -> bool) : rare m h win -> (m <= n)%N ->
  (forall pis, holds (edges h) pis -> win' pis -> win pis) -> rare n h win'.
Proof.
move=> bound le sub few; apply: le_trans (le_trans (bound _) _).
- by apply: Pr_le => pis /andP[/andP[-> w] ok]; rewrite ok sub.
- by apply: leq_trans few; lia.
by rewrite ler_wpmul2r ?Pr_ge0 // ler_wpmul2r // ler_nat; nia.
Qed.

Lemma rare_note n h q (win : T -> family -> bool) :
  (forall y, rare n (add_new h q y) (win y)) -> rare n.+1 h (fun pis => win (answer pis q) pis).
Proof.
rewrite /add_new => IH; case: (pickP (fun y => edge q y \in edges h)) => [y old|new].
  have := IH y; rewrite old => /rare_weaken; apply=> // pis ok; suff /eqP -> : answer pis q == y by [].
  by rewrite -[_ == _]andbT -ok -holds_edge /holds /= (allP ok _ old).
move=> few; pose later pis := calm ((q, answer pis q) :: h) && win (answer pis q) pis.
apply: (@le_trans _ _
  (Pr (fun pis => bad (h, (q, answer pis q)) && holds (edges h) pis || later pis && holds (edges h) pis))).
  by apply: Pr_le => pis; rewrite /later /calm /= -andb_orl; case: (bad _) => //= /andP[].
rewrite (_ : 2 * _ = 2 * (2 * (size h).+1) + 2 * (n * (2 * (size h).+1 + n + 1)))%N; last by nia.
rewrite natrD !mulrDl (le_trans (Pr_or _ _)) // ler_add //.
  apply: le_trans (Pr_new_answer (fun y => bad (h, (q, y))) (fun y => negbT (new y)) _) _.
    by rewrite size_map; apply: leq_trans few; lia.
  by rewrite ler_wpmul2r ?Pr_ge0 // natrM -mulrA ler_wpmul2l ?ler0n.
rewrite (Pr_by_answer q) (Pr_by_answer q (holds (edges h))) mulr_sumr; apply: ler_sum => y _.
rewrite -(eq_Pr (fun pis => holds_edge pis (edges h) q y)); have := IH y; rewrite new => bound.
apply: le_trans (bound _); last by rewrite /= addSnnS.
by apply: Pr_le => pis /and3P[/eqP e]; rewrite [edges (_ :: _)]map_cons holds_edge /later e eqxx => ->.
Qed.

Lemma rare_notes n h qs (win : history -> family -> bool) :
  (forall h, rare n h (win h)) -> rare (size qs + n) h (fun pis => win (foldl (note pis) h qs) pis).
Proof.
move=> after; elim: qs h => [|q qs IH] h; first exact: after.
exact: (rare_note (fun y => IH (add_new h q y))).
Qed.

Variables (Y Z : Type) (show : T -> Y) (oracle : family -> query -> Y).
Hypothesis oracleE : forall pis q, oracle pis q = show (answer pis q).

(** The adversary stops within n queries, and the history then holds a bad event. *)
Definition upsets n (adv : adversary query Y Z) h pis :=
  let qs := asked adv (oracle pis) in (size qs <= n)%N && ~~ calm (foldl (watch pis) h qs).

Lemma rare_upsets adv n h : rare (3 * n) h (upsets n adv h).
Proof.
elim: adv n h => [z|q next IH] n h; first exact: rare_never.
case: n => [|n]; first exact: rare_never.
have one y := rare_notes (h := add_new h q y) (qs := new_peeks h q y) (IH (show y) n).
have two y : (size (new_peeks h q y) + 3 * n <= 2 + 3 * n)%N by rewrite leq_add2r /new_peeks; case: ifP.
apply: rare_weaken (rare_note (fun y => rare_weaken (one y) (two y) (fun _ _ w => w))) _ _; first by lia.
by move=> pis _; rewrite /upsets /= oracleE.
Qed.

Theorem Pr_upsets adv t : (6 * t <= #|T|)%N -> Pr (upsets t adv [::]) <= (24 * (t * t))%:R * eps.
Proof.
move=> few; apply: le_trans (le_trans (@rare_upsets adv t [::] _) _); rewrite ?add0n ?mulnA //.
  by apply: Pr_le => pis ->.
by rewrite (@Pr_true _ [ffun=> 1%g] (holds [::])) // mulr1 ler_wpmul2r // ler_nat /=; nia.
Qed.
End History.
