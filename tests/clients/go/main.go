// Command go makes one call of the shared cases through the Go client, and
// prints how it ended. Its arguments are the tool, its JSON arguments, the
// seconds to wait and the URL at which the tool acts.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func main() {
	agent, err := client.New(os.Getenv("COUNTERSIGN_URL"), os.Getenv("COUNTERSIGN_TOKEN"))
	patience, badWait := time.ParseDuration(os.Args[3] + "s")
	if err := errors.Join(err, badWait); err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	intent := client.Intent{Work: rand.Text(), Tool: os.Args[1], Arguments: events.JSON(os.Args[2]), Attach: true}
	switch order, err := agent.Run(ctx, intent, act, client.WithPatience(patience)); {
	case err == nil && order.Destination != "":
		fmt.Println("sent")
	case err == nil:
		fmt.Println("ran")
	case errors.As(err, new(*client.PendingError)):
		fmt.Println("pending")
	case errors.Is(err, client.ErrAlreadyClaimed):
		fmt.Println("taken")
	case order.Status == events.StatusDeclined:
		fmt.Println("declined")
	default:
		fmt.Println(err)
	}
}

func act(ctx context.Context, arguments events.JSON) (client.Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Args[4], strings.NewReader(string(arguments)))
	if err != nil {
		return client.Result{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return client.Result{}, err
	}
	return client.Result{}, response.Body.Close()
}
