(** A birthday bound for an adaptive adversary who calls random permutations both ways.

    A query is new if no earlier query, in either direction, has shown its edge. Given all earlier edges,
    the answer to a new query is uniform on at least half of all points. Let a uniform point be [special],
    or [near] a given point, with a chance of at most eps. Then new answer number i, from 0, is special or
    near an earlier one, in either order, with a chance of at most 2 (2 i + 1) eps. The sum is 2 t^2 eps. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Security Probability Permutations.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Section Birthday.
Variables J T : finType.
Notation family := {ffun J -> {perm T}}.
(** (permutation, inverse, input) *)
Notation query := (J * bool * T)%type.
Implicit Types (pis : family) (q : query) (qs : seq query) (es : seq (J * T * T)) (seen : seq T).

Definition answer pis q : T := if q.1.2 then (pis q.1.1)^-1%g q.2 else pis q.1.1 q.2.
Definition edge q (y : T) := if q.1.2 then (q.1.1, y, q.2) else (q.1.1, q.2, y).
Definition edge_of pis q := edge q (answer pis q).

(** The new queries among qs, after the edges es. *)
Fixpoint news pis es qs : seq query :=
  if qs is q :: qs then
    if edge_of pis q \in es then news pis es qs else q :: news pis (edge_of pis q :: es) qs
  else [::].

Lemma news_cover pis es qs q : q \in qs -> edge_of pis q \in es ++ map (edge_of pis) (news pis es qs).
Proof.
elim: qs es => //= q' qs IH es; rewrite inE => /predU1P[<-|/IH {}IH]; case: ifP => // old.
- by rewrite mem_cat old.
- by rewrite mem_cat mem_head orbT.
by have := IH (edge_of pis q' :: es); rewrite /= !(inE, mem_cat) orbCA.
Qed.

Lemma holds_edge pis es q y : holds (edge q y :: es) pis = (answer pis q == y) && holds es pis.
Proof. by case: q => -[j []] x //=; rewrite /answer /= (canF_eq (permKV _)) eq_sym. Qed.

Local Open Scope ring_scope.

Lemma Pr_by_answer q (a : family -> bool) : Pr a = \sum_y Pr (fun pis => (answer pis q == y) && a pis).
Proof.
rewrite -mean_sum; apply: eq_mean => pis; rewrite (bigD1 (answer pis q)) //= eqxx big1 ?addr0 // => y.
by rewrite eq_sym => /negbTE ->.
Qed.

(** The answer to a new query is in S at most twice as often as a uniform point. *)
Lemma Pr_new_answer es q (S : pred T) : (forall y, edge q y \notin es) -> (2 * size es < #|T|)%N ->
  Pr (fun pis => S (answer pis q) && holds es pis) <= 2%:R * Pr S * Pr (holds es).
Proof.
move=> new few; set a := Pr _.
have bound : (#|T| - size es)%:R * a <= #|S|%:R * Pr (holds es).
  case: q new @a => -[j []] x new; [apply/Pr_backward/outputsP | apply/Pr_forward/inputsP] => -[y];
  exact/negP/(new y).
rewrite (Pr_card S) [2%:R * _]mulrA [X in _ <= X]mulrAC ler_pdivl_mulr ?(card_gt0Q q.2) // -[X in _ <= X]mulrA.
apply: le_trans (ler_wpmul2l (ler0n _ 2) bound).
rewrite [a * _]mulrC [2%:R * _]mulrA -natrM ler_wpmul2r ?Pr_ge0 // ler_nat.
by move: #|T| (size es) few => m n; lia.
Qed.

Variables (special : pred T) (near : rel T) (eps : Q).
Hypothesis special_rare : Pr special <= eps.
Hypothesis near_rare : forall z, Pr (near z) <= eps /\ Pr (near^~ z) <= eps.

Definition hits seen y := special y || has (fun z => near z y || near y z) seen.
Fixpoint apart seen (ys : seq T) := if ys is y :: ys then ~~ hits seen y && apart (y :: seen) ys else true.

Lemma Pr_hits seen : Pr (hits seen) <= (2 * size seen).+1%:R * eps.
Proof.
rewrite mulrS mulrDl mul1r (le_trans (Pr_or _ _)) // ler_add // mulnC natrM -mulrA.
apply: (Pr_has_le (a := fun z y => near z y || near y z)) => z _; have [? ?] := near_rare z.
by rewrite mulr_natl mulr2n (le_trans (Pr_or _ _)) // ler_add.
Qed.

(** The queries qs have answers that are neither special nor near one another. *)
Definition scattered pis qs :=
  {in qs, forall q, ~~ special (answer pis q)} /\ {in qs &, forall q q', near (answer pis q) (answer pis q') -> q = q'}.

Lemma apart_scattered pis seen qs : apart seen (map (answer pis) qs) -> scattered pis qs.
Proof.
move=> h; suff [clear ?] : {in qs, forall q, ~~ hits seen (answer pis q)} /\
    {in qs &, forall q q', near (answer pis q) (answer pis q') -> q = q'}.
  by split=> // q /clear/norP[].
elim: qs seen h => //= q0 qs IH seen /andP[first /IH[later inj]]; split=> [q|q q'].
  by case/predU1P=> [-> //|/later]; apply: contra => /orP[] h; rewrite /hits /= h ?orbT.
case/predU1P=> [->|inq] /predU1P[->|inq'] //; last exact: inj.
  by move=> h; have := later _ inq'; rewrite /hits /= h orbT.
by move=> h; have := later _ inq; rewrite /hits /= h !orbT.
Qed.

Variables (Y Z : Type) (show : T -> Y) (oracle : family -> query -> Y).
Hypothesis oracleE : forall pis q, oracle pis q = show (answer pis q).

(** The adversary stops within n queries, and its new answers are not apart. *)
Definition lucky n es seen (adv : adversary query Y Z) pis :=
  let qs := asked adv (oracle pis) in (size qs <= n)%N && ~~ apart seen (map (answer pis) (news pis es qs)).

Lemma Pr_lucky adv n es seen : size seen = size es -> (2 * (size es + n) <= #|T|)%N ->
  Pr (fun pis => lucky n es seen adv pis && holds es pis) <= (2 * (n * (2 * size es + n)))%:R * eps * Pr (holds es).
Proof.
have eps_ge0 : 0 <= eps := le_trans (Pr_ge0 _) special_rare.
elim: adv n es seen => [z|q next IH] n es seen same few.
  by rewrite Pr_false // mulr_ge0 ?Pr_ge0 // mulr_ge0 ?ler0n.
case: n few => [|n] few; first by rewrite Pr_false // !mul0r.
case: (pickP (fun y => edge q y \in es)) => [y old|new].
  apply: le_trans (le_trans (IH (show y) n es seen same _) _); first 1 last.
  - by apply: leq_trans few; lia.
  - by rewrite ler_wpmul2r ?Pr_ge0 // ler_wpmul2r // ler_nat; nia.
  apply: Pr_le => pis /andP[+ h]; have /eqP e : answer pis q == y.
    by rewrite -[_ == _]andbT -h -holds_edge /holds /= (allP h _ old).
  by rewrite /lucky /= oracleE /edge_of e old h andbT.
pose later pis := lucky n (edge_of pis q :: es) (answer pis q :: seen) (next (oracle pis q)) pis.
apply: (@le_trans _ _ (Pr (fun pis => hits seen (answer pis q) && holds es pis || later pis && holds es pis))).
  by apply: Pr_le => pis; rewrite /later /lucky /= new /= ltnS -andb_orl; case: (hits _ _) => //= /andP[].
rewrite (_ : 2 * _ = 2 * (2 * size seen).+1 + 2 * (n * (2 * (size es).+1 + n)))%N; last by rewrite same; nia.
rewrite natrD !mulrDl (le_trans (Pr_or _ _)) // ler_add //.
  apply: le_trans (Pr_new_answer _ (fun y => negbT (new y)) _) _; first by apply: leq_trans few; lia.
  by rewrite ler_wpmul2r ?Pr_ge0 // natrM -mulrA ler_wpmul2l ?ler0n // Pr_hits.
rewrite (Pr_by_answer q) (Pr_by_answer q (holds es)) mulr_sumr; apply: ler_sum => y _.
rewrite -(eq_Pr (fun pis => holds_edge pis es q y)).
apply: le_trans (IH (show y) n (edge q y :: es) (y :: seen) _ _); rewrite /= ?same ?addSnnS //.
apply: Pr_le => pis /and3P[/eqP e + h]; rewrite /later /edge_of oracleE e => -> /=.
by rewrite -[_ && _]/(holds (edge q y :: es) pis) holds_edge e eqxx.
Qed.

(** An event that rules out scattered answers to at most t queries has a chance of at most 2 t^2 eps. *)
Theorem birthday (adv : adversary query Y Z) t (win : family -> bool) : (2 * t <= #|T|)%N ->
  (forall pis, win pis -> let qs := asked adv (oracle pis) in (size qs <= t)%N /\ ~ scattered pis (news pis [::] qs)) ->
  Pr win <= (2 * (t * t))%:R * eps.
Proof.
move=> few needs; have := @Pr_lucky adv t [::] [::] erefl few.
rewrite (@Pr_true _ [ffun=> 1%g] (holds [::])) // mulr1; apply/le_trans/Pr_le => pis /needs[short close].
by rewrite /lucky short andbT; apply/negP => /apart_scattered.
Qed.
End Birthday.
